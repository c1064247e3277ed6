"""Errors that reach the user as one line."""

import os
from collections.abc import Iterable
from difflib import get_close_matches


class OrganizerError(Exception):
    """Something the user can put right. The message names the cause and, where there is one, the remedy."""


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about a mistyped name, or nothing if no known name is close."""
    names = {name.casefold(): name for name in known}
    close = get_close_matches(typed.casefold(), names, n=1)
    return f" Did you mean '{names[close[0]]}'?" if close else ""


def describe_os_error(error: OSError) -> str:
    if isinstance(error.filename, str | bytes | os.PathLike):
        return f"{os.fsdecode(error.filename)}: {error.strerror}."
    return f"{error}."
