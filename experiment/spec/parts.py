"""What the sections of a study file have in common."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
)

from experiment.spec import limits
from experiment.spec.expressions.tree import parse
from experiment.spec.mistakes import Mistake, refuse


class Section(BaseModel):
    """A table of the study file. A key's label in a form is its `title` or its name, and its help its docstring."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        field_title_generator=lambda name, _: name.replace("_", " ").capitalize(),
    )


def opt_in(default: Any = None, **options: Any) -> Any:
    """Declare a key that does nothing unless it is set. Unset, it is not stored, so a plan keeps its hash."""
    return Field(default=default, exclude_if=lambda value: value == default, **options)


def _readable(source: str) -> str:
    parse(source)
    return source


def no_repeats(values: Iterable[str]) -> None:
    for value, count in Counter(value.casefold() for value in values).items():
        if count > 1:
            raise ValueError(f"“{value}” is there more than once")


def _distinct(values: tuple[str, ...]) -> tuple[str, ...]:
    no_repeats(values)
    return values


def _not_huge(number: float) -> float:
    if abs(number) > limits.LARGEST_NUMBER:
        raise ValueError("it must have at most 15 digits")
    return number


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def with_ids(tables: Any) -> Any:
    """Give each table, such as [steps.welcome], its own name as its `id`."""
    if not isinstance(tables, dict):
        return tables
    refuse(
        Mistake((key, "id"), "remove it, since the table's name is its id") for key in tables if _has_id(tables[key])
    )
    return {key: table | {"id": key} if isinstance(table, dict) else table for key, table in tables.items()}


def _has_id(table: Any) -> bool:
    return isinstance(table, dict) and "id" in table


def _answer(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("it must be a level or an option in quotes, or a number")
    return value


def dotted(when: Any) -> Any:
    """Flatten a `when`. Without quotes around it, TOML reads the key STEP.QUESTION as a table inside a table."""
    if not isinstance(when, dict):
        return when
    flat: dict[str, Any] = {}
    for key, value in when.items():
        flat |= {f"{key}.{name}": value[name] for name in value} if isinstance(value, dict) else {key: value}
    return flat


Id = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=40)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
WordList = Annotated[tuple[Words, ...], AfterValidator(_distinct)]
# Strict, or else `true` and "22" would pass for numbers.
Count = Annotated[int, Field(strict=True, ge=1), AfterValidator(_not_huge)]
Number = Annotated[float, Field(strict=True), AfterValidator(_not_huge)]
Positive = Annotated[Number, Field(gt=0)]
Seconds = Annotated[Number, Field(ge=0, le=3600)]
Money = Annotated[Number, Field(ge=0)]
Ids = Annotated[tuple[Id, ...], Field(min_length=1), AfterValidator(_distinct)]
OneOrMore = BeforeValidator(as_list)
When = Annotated[
    dict[str, Annotated[tuple[Annotated[str | Number, BeforeValidator(_answer)], ...], Field(min_length=1), OneOrMore]],
    BeforeValidator(dotted),
]
Expression = Annotated[Words, AfterValidator(_readable), Field(json_schema_extra={"format": "expression"})]
WhenOrExpression = Annotated[
    Annotated[When, Tag("[table]")] | Annotated[Expression, Tag("[expression]")],
    Discriminator(lambda when: "[expression]" if isinstance(when, str) else "[table]"),
]
