"""Check an edited copy by other routes than the one that wrote it: mutagen for the tags, FFmpeg for the audio.

Finding the tags is shared with the editors: the format, chunks and atoms, and the tags behind a bare stream. So is
the reading of what mutagen does not know, which is RIFF INFO and QuickTime's texts. Tests ask other readers.
"""

import hashlib
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from operator import attrgetter
from typing import Any

import numpy as np

from organizer.audio.tags.edit import Edit
from organizer.audio.tags.errors import ReadsDifferently, TagError
from organizer.audio.tags.formats import APE_STREAMS, ID3_STREAMS, OGG_CODECS, Format, identify
from organizer.audio.tags.genre_codes import genre_names
from organizer.audio.tags.layers import Layer, parsing
from organizer.audio.tags.read import KEYS, summarise
from organizer.audio.tags.trailers import find_trailers

_BARE = {*ID3_STREAMS, *APE_STREAMS, Format.FLAC}
# Where the audio is one run of bytes, which the undo check has compared, only its start can go wrong.
_ONE_RUN = {*_BARE, Format.WAVE, Format.AIFF, Format.DSF, Format.DSDIFF}
_FIRST_PACKETS = 32
# Named, since FFmpeg's own guess goes partly by the suffix, and the copy has another. Its guess serves for the two
# kinds of Musepack. It cannot read OptimFROG, whose audio the undo check alone vouches for.
_DEMUXERS = {
    Format.MPEG: "mp3",
    Format.AAC: "aac",
    Format.TRUE_AUDIO: "tta",
    Format.FLAC: "flac",
    Format.MP4: "mp4",
    Format.ASF: "asf",
    Format.WAVE: "wav",
    Format.AIFF: "aiff",
    Format.DSDIFF: "iff",
    Format.DSF: "dsf",
    Format.MONKEYS_AUDIO: "ape",
    Format.WAVPACK: "wv",
    Format.TAK: "tak",
    Format.AC3: "ac3",
    Format.MATROSKA: "matroska",
    **dict.fromkeys(OGG_CODECS.values(), "ogg"),
}


def check_copy(original: str, copy: str, format: Format, edit: Edit, before: list[Layer], after: list[Layer]) -> None:
    with parsing():
        _check_tags(before, after, edit)
        if not _same_audio(original, copy, format):
            raise TagError("writing would have changed the audio as FFmpeg reads it")


def _check_tags(before: list[Layer], after: list[Layer], edit: Edit) -> None:
    """The new values are the ones that a reader finds, and every other field of every tag is as it was."""
    values, old_tags, new_tags = edit.values, summarise(before), summarise(after)
    for field, texts in values.items():
        forms = [list(texts), [edit.separator.join(texts)]]
        if field == "genre":
            is_read = new_tags.genres in map(genre_names, forms)
            old_tags = replace(old_tags, genres=new_tags.genres)
        else:
            is_read = (new_tags.mood or "") in ("; ".join(form) for form in forms)
            old_tags = replace(old_tags, mood=new_tags.mood)
        # A name such as "Other" reads as no genre, and so would its absence.
        stored = {text.strip() for layer in after for text in layer.texts(*KEYS[field])}
        is_stored = field in edit.former or genre_names(texts) or any(stored >= set(form) for form in forms)
        if not (is_read and is_stored):
            raise ReadsDifferently("the new tag did not read back as written")
    if new_tags != old_tags:
        raise TagError("writing would have changed the title or another field as players see it")

    ours = {key for field in values for key in KEYS[field]}
    remaining = iter(after)
    for old in before:
        if old.fields.keys() - ours and not any(new.kind == old.kind and _same(old, new, ours) for new in remaining):
            raise TagError(f"writing would have changed other fields of the {old.kind.upper()} tag")


def _same(old: Layer, new: Layer, ours: set[str]) -> bool:
    # mutagen calls a comment without a key "unknown" and numbers it by its place, which may change.
    keys = [key for key in old.fields if key not in ours and not key.startswith("unknown")]
    # An empty frame may have been given the text of a lesser tag.
    keys = [key for key in keys if old.fields[key] != [""]]
    before, after = ([layer.fields.get(key) for key in keys] for layer in (old, new))
    return _comparable(before) == _comparable(after)


def _comparable(value: Any) -> Any:
    """mutagen's own comparison raises for some frames, such as a chapter with a link, and ignores parts of others."""
    if isinstance(value, str | bytes | int):
        return value
    if isinstance(value, list):
        return list(map(_comparable, value))
    if hasattr(value, "items"):
        return {key: _comparable(each) for key, each in value.items()}
    return (type(value), _comparable(vars(value))) if hasattr(value, "__dict__") else value


def _same_audio(original: str, copy: str, format: Format) -> bool:
    """An MP4 file's index gives the place of every packet, so reading them all is needed only if the indexes differ."""
    if format is Format.MP4 and audio_digest(original, format, by_index=True) == audio_digest(
        copy, format, by_index=True
    ):
        return True
    return audio_digest(original, format) == audio_digest(copy, format)


def audio_digest(path: str, format: Format, *, by_index: bool = False) -> bytes:
    """A digest of the codec's settings and packets. Damage that stops FFmpeg stops it at one place in both copies.

    `by_index` takes the first packets, and of the others their distance from the first.
    """
    import av

    from organizer.audio.container import open_container

    address = f"file:{path}"
    if format in _BARE:
        # FFmpeg takes tags behind the audio for part of the last packet, so it is not shown them.
        with open(path, "rb") as file:
            trailers = find_trailers(file, identify(file)[1])
        address = f"subfile,,start,0,end,{trailers[0].start if trailers else 0},,:{address}"

    digest = hashlib.sha256()
    demuxer, packets = _DEMUXERS.get(format), _FIRST_PACKETS if by_index or format in _ONE_RUN else None
    with suppress(av.FFmpegError), open_container(address, demuxer, protocol_whitelist="file,subfile") as container:
        streams = container.streams.audio
        for stream in streams:
            if codec := stream.codec_context:
                digest.update(f"{codec.name} {codec.sample_rate} {codec.channels}".encode())
            if by_index and len(stream.index_entries):
                places = np.fromiter(map(attrgetter("pos"), stream.index_entries), np.int64)
                digest.update((places - places[0]).tobytes())
        for packet in islice(container.demux(*streams), packets) if streams else ():
            digest.update(packet)
    return digest.digest()
