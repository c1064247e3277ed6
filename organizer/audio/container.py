"""Open a file for reading with FFmpeg, in the same way under every PyAV that we support."""

from typing import Any

import av

# PyAV before 19, which is all that Python 3.11 gets, refuses a file whose tags are not UTF-8 unless told otherwise.
# From 19 on it opens such a file, and rejects the argument.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}


def open_container(address: str, format: str | None = None, **options: str) -> av.container.InputContainer:
    """`address` is "file:PATH" or another FFmpeg URL. Unless `options` allow more, only local files are read."""
    return av.open(address, "r", format, container_options={"protocol_whitelist": "file", **options}, **_ANY_TAGS)
