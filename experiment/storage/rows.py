"""One row at a time, by its primary key, as a plain copy. For what nearly every request does: see `prepared`."""

from functools import cache
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from sqlalchemy import ColumnElement, and_, bindparam, delete, insert, select, update
from sqlalchemy.exc import NoResultFound

from experiment.storage.database import Base
from experiment.storage.prepared import Prepared

Model = TypeVar("Model", bound=Base)


def get(model: type[Model], *key: object) -> Model | None:
    return cast(Model | None, _select(model).first(**dict(zip(_key_names(model), key, strict=True))))


def get_one(model: type[Model], *key: object) -> Model:
    if (row := get(model, *key)) is None:
        raise NoResultFound
    return row


def add(model: type[Model], **values: Any) -> Model:
    """The copy lacks a key that the database chose."""
    values = {**_defaults(model), **values}
    _insert(model, tuple(values)).run(**values)
    return cast(Model, SimpleNamespace(**values))


def change(model: type[Model], row: Model, **values: Any) -> None:
    """Store the values, and put them in the copy."""
    _update(model, tuple(values)).run(**_key_of(model, row), **values)
    vars(row).update(values)


def remove(model: type[Model], row: Model) -> None:
    _delete(model).run(**_key_of(model, row))


@cache
def _key_names(model: type[Base]) -> dict[str, str]:
    """The key's columns, by the names of their parameters."""
    return {f"key_{column.name}": column.name for column in model.__table__.primary_key}


def _key_of(model: type[Base], row: Base) -> dict[str, Any]:
    return {parameter: getattr(row, column) for parameter, column in _key_names(model).items()}


def _has_key(model: type[Base]) -> ColumnElement[bool]:
    return and_(*(getattr(model, column) == bindparam(parameter) for parameter, column in _key_names(model).items()))


@cache
def _defaults(model: type[Base]) -> dict[str, Any]:
    columns = (column for column in model.__mapper__.columns if not column.primary_key)
    return {each.name: getattr(each.default, "arg", None) for each in columns if each.nullable or each.default}


@cache
def _select(model: type[Base]) -> Prepared[Any]:
    return Prepared(select(model).where(_has_key(model)))


@cache
def _insert(model: type[Base], columns: tuple[str, ...]) -> Prepared[None]:
    return Prepared(insert(model).inline(), *columns)


@cache
def _update(model: type[Base], columns: tuple[str, ...]) -> Prepared[None]:
    return Prepared(update(model).where(_has_key(model)), *columns)


@cache
def _delete(model: type[Base]) -> Prepared[None]:
    return Prepared(delete(model).where(_has_key(model)))
