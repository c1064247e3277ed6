"""Build tags byte by byte, and read files back with TagLib and FFmpeg, for the tests of tagging."""

import struct
from contextlib import suppress

import av
import taglib

from organizer.audio.container import open_container
from organizer.audio.tags import read_tags
from organizer.audio.tags.atomic import temporary_beside
from organizer.audio.tags.write import Fields, stage_undo, stage_write
from organizer.settings import TagSettings

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
SETTINGS = TagSettings()


def write(path, overwrite=("genre", "mood"), settings=SETTINGS, fields=None, **values):
    """Each value is a text, or a list of them."""
    fields = fields or Fields({name: [texts] if isinstance(texts, str) else texts for name, texts in values.items()})
    staged = stage_write(str(path), temporary_beside(str(path)), fields, settings=settings, overwrite=overwrite)
    staged.commit()
    return staged


def undo(staged):
    digests = {"written": staged.new_digest, "original": staged.old_digest}
    stage_undo(staged.target, staged.temporary, staged.reverse, settings=SETTINGS, **digests).commit()


def taglib_tags(path):
    with taglib.File(path) as file:
        return dict(file.tags)


def ffmpeg_tags(path):
    with open_container(f"file:{path}") as container:
        found = container.metadata | container.streams.audio[0].metadata
    return {key.lower(): value for key, value in found.items()}


def samples(path):
    decoded = []
    with open_container(f"file:{path}") as container, suppress(av.InvalidDataError):
        for frame in container.decode(audio=0):
            decoded.append(frame.to_ndarray().tobytes())
    assert decoded
    return b"".join(decoded)


def check_round_trip(path, genre="Drüm & Бass"):
    """Write a genre, see that two other readers find no other change, and undo. Returns the tagged bytes."""
    original, tags, named, sound = path.read_bytes(), taglib_tags(path), ffmpeg_tags(path), samples(path)
    staged = write(path, genre=genre)
    tagged = path.read_bytes()
    assert taglib_tags(path) == tags | {"GENRE": [genre]}
    assert ffmpeg_tags(path).items() >= (named | {"genre": genre}).items()
    assert samples(path) == sound
    undo(staged)
    assert path.read_bytes() == original
    return tagged


def syncsafe(number):
    return bytes(number >> shift & 0x7F for shift in (21, 14, 7, 0))


def frame(version, name, data, flags=0):
    if version == 2:
        return name + len(data).to_bytes(3) + data
    return name + (syncsafe(len(data)) if version == 4 else len(data).to_bytes(4)) + flags.to_bytes(2) + data


def id3v2(version, body, flags=0):
    header = bytes([version, 0, flags]) + syncsafe(len(body))
    return b"ID3" + header + body + (b"3DI" + header if flags & 0x10 else b"")


def id3v1(title=b"Title", artist=b"Artist", genre=255):
    return struct.pack("3s30s30s30s4s29sBB", b"TAG", title, artist, b"Album", b"1999", b"Note", 7, genre)


def ape(version=2000, **items):
    body = b"".join(struct.pack("<II", len(value), 0) + key.encode() + b"\0" + value for key, value in items.items())
    header, footer = (
        struct.pack("<8sIIII8x", b"APETAGEX", version, len(body) + 32, len(items), flags if version == 2000 else 0)
        for flags in (0xA0000000, 0x80000000)
    )
    return (header if version == 2000 else b"") + body + footer


def riff_chunk(name, data):
    return name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def wave(*chunks):
    """A WAV file with these chunks behind its audio."""
    sound = riff_chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, 8000, 16000, 2, 16)) + riff_chunk(b"data", PNG * 20)
    return riff_chunk(b"RIFF", b"WAVE" + sound + b"".join(chunks))


def info(**fields):
    return riff_chunk(
        b"LIST", b"INFO" + b"".join(riff_chunk(key.encode(), text + b"\0") for key, text in fields.items())
    )


def dsf(sound=(PNG * 16)[:4096]):
    form = b"fmt " + struct.pack("<QIIIIIIQII", 52, 1, 0, 1, 1, 2822400, 1, len(sound) * 8, 4096, 0)
    data = b"data" + struct.pack("<Q", 12 + len(sound)) + sound
    return b"DSD " + struct.pack("<QQQ", 28, 28 + len(form) + len(data), 0) + form + data


def atom(name, data):
    return struct.pack(">I4s", 8 + len(data), name) + data


def encoded(path, codec, tags=None, container_format=None, seconds=0.5, **options):
    """A tone, by FFmpeg. `options` go to its muxer."""
    import numpy as np

    rate = 48000 if codec == "libopus" else 22050
    with av.open(str(path), "w", container_format, options) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate=rate, layout="mono")
        stream.codec_context.bit_rate = 32000
        tone = av.AudioFrame.from_ndarray(
            np.sin(np.arange(int(rate * seconds), dtype="f")[None] / 9) / 2, "flt", "mono"
        )
        tone.sample_rate, tone.pts = rate, 0
        container.mux(stream.encode(tone))
        container.mux(stream.encode(None))
    return path


def bare_mp3(path):
    return encoded(path, "libmp3lame", id3v2_version="0", write_xing="0").read_bytes()


CODECS = {
    "mp3": "libmp3lame",
    "flac": "flac",
    "oga": "flac",
    "opus": "libopus",
    "m4a": "aac",
    "wma": "wmav2",
    "wav": "pcm_s16le",
    "aiff": "pcm_s16be",
    "wv": "wavpack",
    "aac": "aac",
}


def check_put_back(path, **values):
    """Write, let another program add a field, and take back our fields alone. Returns the tags after our write."""
    before, shown, sound = read_tags(str(path)), taglib_tags(path), samples(path)
    staged = write(path, **values)
    with taglib.File(path, save_on_exit=True) as file:
        written = dict(file.tags)
        file.tags["COMPOSER"] = ["Added"]
    write(path, overwrite=(), fields=Fields.from_json(staged.old_fields.to_json()))
    assert taglib_tags(path) == shown | {"COMPOSER": ["Added"]}
    assert read_tags(str(path)) == before and samples(path) == sound
    return written
