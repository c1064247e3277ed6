"""Compile functions with Numba. The result is cached on disk where that is possible, and works all the same where not.

Importing this module imports Numba, which takes a third of a second, so keep it off the path of the quick commands.
"""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, overload

import numba
from numba.core.caching import FunctionCache

from organizer.errors import OrganizerError

Function = TypeVar("Function", bound=Callable[..., Any])


class _OptionalCache(FunctionCache):
    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk.
            super().save_overload(signature, compiled)


@overload
def compiled(function: Function, /) -> Function: ...
@overload
def compiled(**options: Any) -> Callable[[Function], Function]: ...
def compiled(function: Any = None, /, **options: Any) -> Any:
    """`@compiled` or `@compiled(fastmath=True)`, for every function that would have `@numba.njit(cache=True)`.

    Unless `options` say otherwise, it releases the interpreter's lock and divides by zero as NumPy does.
    """
    if function is None:
        return partial(compiled, **options)
    dispatcher = numba.njit(function, **{"nogil": True, "error_model": "numpy", **options})
    with suppress(RuntimeError):  # Numba found no folder that it may write to, as in a read-only container.
        dispatcher._cache = _OptionalCache(function)
    return dispatcher


def from_librosa(name: str) -> Any:
    """A function or submodule of librosa, whose own compiled functions cannot be imported without a cache folder."""
    import librosa

    try:
        return getattr(librosa, name)
    except RuntimeError:
        try:
            folder = tempfile.mkdtemp()
        except OSError:
            raise OrganizerError("librosa needs a folder to write to. Name one in NUMBA_CACHE_DIR.") from None
        numba.config.CACHE_DIR = folder  # type: ignore[attr-defined]
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return getattr(librosa, name)
