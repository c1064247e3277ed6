"""Replace the genre and mood items of an APE tag."""

import struct
from collections.abc import Sequence

from organizer.audio.tags.carry import FIELDS, Carried, Names
from organizer.audio.tags.edit import Edit, Entry, decoded
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.trailers import ape_items

# Header and footer alike: signature, version, size without the header, number of items, flags, reserved.
_EDGE = struct.Struct("<8sIIII8s")
_HAS_HEADER, _IS_HEADER = 1 << 31, 1 << 29

EMPTY_TAG = b"".join(
    _EDGE.pack(b"APETAGEX", 2000, _EDGE.size, 0, flags, b"") for flags in (_HAS_HEADER | _IS_HEADER, _HAS_HEADER)
)


def edit_tag(edit: Edit, tag: bytes, carried: Carried | None) -> bytes:
    """The tag with the new values. With no `carried` it is a lesser tag beside ID3v2."""
    footer = tag[-_EDGE.size :]
    size = _EDGE.unpack(footer)[2]
    header, body = tag[:-size], tag[-size : -_EDGE.size]
    items = list(ape_items(tag))
    rest = body[sum(len(item.raw) for item in items) :]
    if rest.strip(b"\0"):
        raise TagError("the APE tag has a damaged item")

    entries = [Entry(item.raw, item.key, decoded(item.value)) for item in items]
    # MPD prefers an APE tag that describes the track to ID3v2, and passes over one that holds only ReplayGain.
    main = carried is not None or any(item.key in ("title", "artist", "album") for item in items)
    new = edit.renew("ape", entries, lambda field, texts: [_item(field.upper(), texts)], main=main, is_new=not items)
    if not new and all(map(edit.keeps, entries)):
        return tag
    if carried and not items:
        carried.check_complete()
        new += [_item(FIELDS.get(key, Names()).ape or key, texts) for key, texts in carried.fields.items() if key[1:]]
    new += [entry.raw for entry in entries if edit.keeps(entry)]

    body = b"".join(new) + rest
    totals = struct.pack("<II", len(body) + _EDGE.size, len(new))
    return (header and header[:12] + totals + header[20:]) + body + footer[:12] + totals + footer[20:]


def _item(key: str, texts: Sequence[str]) -> bytes:
    value = "\0".join(texts).encode()
    return struct.pack("<II", len(value), 0) + key.encode() + b"\0" + value
