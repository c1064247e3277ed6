"""The cover picture inside a file."""

import base64
from collections.abc import Iterator

from organizer.audio.tags.layers import Layer, parsing, read_layers

_FRONT = 3
# The type comes from the picture itself: the one that a tag states is often wrong, and could name a web page.
_TYPES = {b"\xff\xd8\xff": "image/jpeg", b"\x89PNG": "image/png", b"GIF8": "image/gif", b"RIFF": "image/webp"}


def read_cover(path: str) -> tuple[bytes, str] | None:
    """The front cover, or else any picture, with its media type."""
    with open(path, "rb") as file, parsing():
        found = [picture for layer in read_layers(file, partial=True) for picture in pictures(layer)]
    for _, data in sorted(found, key=lambda picture: picture[0] != _FRONT):
        if kind := media_type(data):
            return bytes(data), kind
    return None


def media_type(picture: bytes) -> str | None:
    return next((kind for magic, kind in _TYPES.items() if picture.startswith(magic)), None)


def pictures(layer: Layer) -> Iterator[tuple[int, bytes]]:
    """Each picture's role, as ID3 numbers them, and its data."""
    from mutagen.flac import Picture

    for key, values in layer.fields.items():
        for value in values:
            if key in ("APIC", "picture") and not isinstance(value, str | bytes):
                yield value.type, value.data
            elif key == "metadata_block_picture":
                picture = Picture(base64.b64decode(value))
                yield picture.type, picture.data
            elif key == "coverart":
                yield _FRONT, base64.b64decode(value)
            elif key == "covr":
                yield _FRONT, value
            elif key.startswith("cover art") and isinstance(value, bytes):
                yield _FRONT if "front" in key else 0, value.partition(b"\0")[2]
            elif key == "wm/picture":
                # The role, the data's size, two texts, the data.
                yield value[0], value[-int.from_bytes(value[1:5], "little") :]
