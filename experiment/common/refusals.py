"""The exceptions that refuse a participant's answer, or their entry to the study."""


class BadAnswer(ValueError):
    """An answer that cannot be taken. `key` names the study's text that tells the participant why."""

    # The question's own words, in the place of that text.
    message: str | None = None

    def __init__(self, key: str, **values: object) -> None:
        super().__init__(key)
        self.key = key
        self.values = values


class BadAnswers(ValueError):
    """All the validation errors of one page, by the name of the field."""

    def __init__(self, errors: dict[str, BadAnswer]) -> None:
        super().__init__(", ".join(errors))
        self.errors = errors


class WrongStep(Exception):
    """An answer to a step other than the open one: a repeat, a second tab, or a jump ahead."""


class TurnedAway(Exception):
    """Someone cannot go on. `page` names the study's texts, `PAGE_title` and `PAGE_text`, that tell them why."""

    def __init__(self, page: str, **values: object) -> None:
        super().__init__(page)
        self.page = page
        self.values = values
