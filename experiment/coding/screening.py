"""The questions that every coder is asked, in the study's own words: an attention check, and their demographics."""

from experiment.questions.choice import Choice
from experiment.questions.number import NumberBox
from experiment.spec import Study
from experiment.spec.question import Question


def attention_check(study: Study) -> Choice:
    right = study.text["coder_check_right"]
    wrong = [option for option in _options(study.text["coder_check_wrong"]) if option != right]
    options = (*wrong[:2], right, *wrong[2:])
    prompt = study.text["coder_check_prompt"]
    return Choice.model_construct(id="check", kind="choice", prompt=prompt, options=options, expect=(right,))


def demographics(study: Study) -> list[Question]:
    def choice(name: str) -> Choice:
        prompt, options = study.text[f"coder_{name}_prompt"], _options(study.text[f"coder_{name}_options"])
        return Choice.model_construct(id=name, kind="choice", prompt=prompt, options=options, optional=True)

    age = NumberBox(id="age", kind="number", prompt=study.text["coder_age_prompt"], min=18, max=120, optional=True)
    return [choice("gender"), age, *map(choice, ("race", "politics", "income", "education"))]


def _options(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, text.split("|")))))
