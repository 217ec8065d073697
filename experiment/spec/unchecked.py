"""Building a model from data that was validated before. No rule is checked again."""

from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel


def build(annotation: Any, value: Any) -> Any:
    """Return the JSON value in the types that validation would have given it. A missing key takes its default."""
    if value is None or isinstance(value, str):
        return value
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return build(arguments[0], value)
    if origin in (Union, UnionType):
        return build(next(each for each in arguments if _fits(each, value)), value)
    if origin is tuple:
        return tuple(build(arguments[0], entry) for entry in value)
    if origin is dict:
        return {key: build(arguments[1], entry) for key, entry in value.items()}
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        return annotation.model_construct(
            **{name: build(fields[name].annotation, entry) for name, entry in value.items() if name in fields}
        )
    return float(value) if annotation is float else value


def _fits(annotation: Any, value: Any) -> bool:
    """Whether the value belongs to this member of a union. Tables tell themselves apart by their `kind`."""
    kind = getattr(annotation, "model_fields", {}).get("kind")
    if kind and get_origin(kind.annotation) is Literal:
        return value["kind"] in get_args(kind.annotation)
    return annotation is not NoneType
