"""Dataclasses to JSON and back, led by their annotations. A file can only fill in declared fields."""

import dataclasses
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from morphosort.engine.core.arrays import Array

T = TypeVar("T")
Decoder = Callable[[Any, Callable[[int], Array]], Any]


def encode(value: Any, arrays: list[Array]) -> Any:
    """Arrays are appended to `arrays` and stand as their position there."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return len(arrays) - 1
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, tuple):
        return [encode(item, arrays) for item in value]
    if isinstance(value, dict):
        return {key: encode(item, arrays) for key, item in value.items()}
    values = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
    return {field.name: encode(item, arrays) for field, item in values if not _is_blank(item, field.default)}


def _is_blank(value: Any, default: Any) -> bool:
    # Only empty defaults are left out, so that a later change of default cannot change a saved value.
    return type(value) is type(default) and not value and not default


def decode(kind: type[T], content: Any, array_at: Callable[[int], Array] | None = None) -> T:
    """Raises TypeError, ValueError or LookupError if `content` does not have the declared form."""
    value: T = _decoder(kind)(content, array_at or [].__getitem__)  # type: ignore[arg-type]
    return value


def _checked(content: Any, *kinds: type) -> Any:
    if not isinstance(content, kinds):
        raise TypeError(f"expected {kinds[0].__name__}, found {type(content).__name__}")
    return content


@cache
def _decoder(kind: Any) -> Decoder:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is np.ndarray:
        return lambda content, array_at: array_at(_checked(content, int))
    if origin is Literal:
        return lambda content, _: arguments[arguments.index(content)]
    if origin in (UnionType, Union):
        if NoneType not in arguments:
            return lambda content, _: _checked(content, *arguments)
        present = _decoder(arguments[0])
        return lambda content, array_at: None if content is None else present(content, array_at)
    if origin is tuple:
        return _tuple_decoder(arguments)
    if origin is dict:
        item = _decoder(arguments[1])
        return lambda content, array_at: {k: item(v, array_at) for k, v in _checked(content, dict).items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        fields = {name: _decoder(hint) for name, hint in get_type_hints(kind).items()}
        return lambda content, array_at: kind(
            **{name: fields[name](item, array_at) for name, item in _checked(content, dict).items()}
        )
    if kind is float:
        return lambda content, _: float(_checked(content, float, int))
    return lambda content, _: _checked(content, kind)


def _tuple_decoder(arguments: tuple[Any, ...]) -> Decoder:
    if arguments[-1] is ...:
        item = _decoder(arguments[0])
        return lambda content, array_at: tuple(item(each, array_at) for each in _checked(content, list))
    items = [_decoder(argument) for argument in arguments]
    return lambda content, array_at: tuple(
        item(each, array_at) for item, each in zip(items, _checked(content, list), strict=True)
    )
