"""Checks for the functions that scripts call, so that a slip gives an OrganizerError which names it."""

import inspect
import os
import reprlib
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

from organizer.errors import OrganizerError, describe_os_error, did_you_mean

Item = TypeVar("Item")
Parameters = ParamSpec("Parameters")

_ANY_OF_ITS_KIND: dict[type, type] = {int: Integral, float: Real}  # NumPy's numbers will do.
_IN_WORDS = {str: "text", int: "a whole number", float: "a number", os.PathLike: "a path"}


def public(function: Callable[Parameters, Item]) -> Callable[Parameters, Item]:
    """Mark a documented function: its arguments must fit their annotations, and an OSError becomes an OrganizerError.

    A missing file, a full disk or a lack of permission is the user's to put right, as a wrong argument is.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*arguments: Parameters.args, **options: Parameters.kwargs) -> Item:
        call = signature.bind(*arguments, **options)
        for name, value in call.arguments.items():
            call.arguments[name] = _fitted(name, value, signature.parameters[name].annotation)
        try:
            return function(*call.args, **call.kwargs)
        except OSError as error:
            raise OrganizerError(describe_os_error(error)) from error

    return checked


def _fitted(name: str, value: Any, annotation: Any) -> Any:
    """The value, as a list if several are expected. What is not a plain class, a choice or a list of them passes."""
    kind, inside = get_origin(annotation) or annotation, get_args(annotation)
    if kind is Literal:
        return one_of(name, value, inside)
    if kind in (Sequence, Iterable, Collection):
        return [each if type(each) is inside[0] else _fitted(name, each, inside[0]) for each in listed(value)]
    if kind in (Union, UnionType):
        if value is None and NoneType in inside:
            return None
        *others, last = (each for each in inside if each is not NoneType)
        for other in others:
            with suppress(OrganizerError):
                return _fitted(name, value, other)
        return _fitted(name, value, last)
    is_plain_class = isinstance(kind, type) and kind not in (bool, Any, inspect.Parameter.empty)
    if is_plain_class and not isinstance(value, _ANY_OF_ITS_KIND.get(kind, kind)):
        wanted = _IN_WORDS.get(kind, f"a {kind.__name__}")
        raise OrganizerError(f"The argument '{name}' takes {wanted}, not {reprlib.repr(value)}.")
    return value


def listed(given: Any) -> list[Any]:
    """One name, path or id where several are expected counts as a list of one, and None as an empty list."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]


def one_of(what: str, given: Any, choices: Collection[str]) -> Any:
    if not isinstance(given, str) or given not in choices:
        hint = did_you_mean(str(given), choices) or f" Use one of: {', '.join(choices)}."
        raise OrganizerError(f"There is no {what} {given!r}.{hint}")
    return given


def whole_number(what: str, given: Any, least: int = 0) -> int:
    if not isinstance(given, Integral) or not least <= int(given) < 2**63:
        raise OrganizerError(f"{what} must be a whole number from {least}, not {given!r}.")
    return int(given)


def track_id_list(given: Any) -> list[int]:
    return [each if type(each) is int else whole_number("A track's id", each) for each in listed(given)]


def path_text(given: Any) -> str:
    if not isinstance(given, str | bytes | os.PathLike) or "\0" in (path := os.fsdecode(given)) or not path:
        raise OrganizerError(f"{given!r} is not a path.")
    return path
