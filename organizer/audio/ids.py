"""Compare the audio ids that `identity` computes. Reading a library needs this, and none of that module's imports."""

SHORT_ID = 16  # Bytes. A longer id starts with the short id of the same audio.


def same_audio(one: bytes | None, other: bytes | None) -> bool:
    """A short id cannot tell a song from an edit of it that has the same length, and so matches both."""
    return bool(one and other and (one.startswith(other) or other.startswith(one)))
