"""Check an edited copy by routes that share no code with the editors: mutagen for the tags, FFmpeg for the audio."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from organizer.audio.tags.errors import TagError
from organizer.audio.tags.formats import APE_STREAMS, ID3_STREAMS, OGG_CODECS, Format, identify
from organizer.audio.tags.genre_codes import genre_names
from organizer.audio.tags.layers import Layer
from organizer.audio.tags.read import KEYS, summarise
from organizer.audio.tags.trailers import find_trailers

_BARE = {*ID3_STREAMS, *APE_STREAMS, Format.FLAC}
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
    **dict.fromkeys(OGG_CODECS.values(), "ogg"),
}


def check_tags(before: list[Layer], after: list[Layer], values: dict[str, str]) -> None:
    """The new values are the ones that a reader finds, and every other field of every tag is as it was."""
    expected = summarise(before)
    if "genre" in values:
        expected = replace(expected, genres=genre_names([values["genre"]]))
    if "mood" in values:
        expected = replace(expected, mood=values["mood"])
    present = all(any(text in layer.texts(*KEYS[field]) for layer in after) for field, text in values.items())
    if not present or summarise(after) != expected:
        raise TagError("the new tag did not read back as written")

    ours = {key for field in values for key in KEYS[field]}
    remaining = iter(after)
    for old in before:
        if old.fields and not any(new.kind == old.kind and _same(old, new, ours) for new in remaining):
            raise TagError(f"writing would have changed other fields of the {old.kind.upper()} tag")


def _same(old: Layer, new: Layer, ours: set[str]) -> bool:
    # mutagen calls a comment without a key "unknown" and numbers it by its place, which may change.
    keys = [key for key in old.fields if key not in ours and not key.startswith("unknown")]
    # An empty frame may have been given the text of a lesser tag.
    keys = [key for key in keys if old.fields[key] != [""]]
    before, after = ([layer.fields.get(key) for key in keys] for layer in (old, new))
    # Not every kind of ID3 frame can be compared, but all can be shown.
    return before == after or repr(before) == repr(after)


def audio_digest(path: str, format: Format) -> bytes:
    """A digest of the codec's settings and packets. Damage that stops FFmpeg stops it at one place in both copies."""
    import av

    from organizer.audio.container import open_container

    address, packets = f"file:{path}", None
    if format in _BARE:
        # FFmpeg takes tags behind the audio for part of the last packet, so it is not shown them. With the end
        # fixed, and the audio one run of bytes that the undo check has compared, the start is all that can go wrong.
        with open(path, "rb") as file:
            trailers = find_trailers(file, identify(file)[1])
        address, packets = f"subfile,,start,0,end,{trailers[0].start if trailers else 0},,:{address}", 32

    digest = hashlib.sha256()
    demuxer = _DEMUXERS.get(format)
    with suppress(av.FFmpegError), open_container(address, demuxer, protocol_whitelist="file,subfile") as container:
        streams = container.streams.audio
        for stream in streams:
            if codec := stream.codec_context:
                digest.update(f"{codec.name} {codec.sample_rate} {codec.channels}".encode())
        for packet in islice(container.demux(*streams), packets) if streams else ():
            digest.update(packet)
    return digest.digest()
