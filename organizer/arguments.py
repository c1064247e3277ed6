"""Checks for the functions that scripts call, so that a slip gives an OrganizerError which names it."""

import os
from collections.abc import Callable, Collection, Iterable
from functools import wraps
from numbers import Integral
from typing import Any, ParamSpec, TypeVar

from organizer.errors import OrganizerError, describe_os_error, did_you_mean

Item = TypeVar("Item")
Parameters = ParamSpec("Parameters")


def explains_os_errors(function: Callable[Parameters, Item]) -> Callable[Parameters, Item]:
    """A missing file, a full disk or a lack of permission is the user's to put right."""

    @wraps(function)
    def explained(*arguments: Parameters.args, **options: Parameters.kwargs) -> Item:
        try:
            return function(*arguments, **options)
        except OSError as error:
            raise OrganizerError(describe_os_error(error)) from error

    return explained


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
