"""Tell a file's format from its content, since names lie: a FLAC with an ID3 prefix may be called `.mp3`."""

from enum import Enum
from importlib import import_module
from typing import Any, BinaryIO


class Format(Enum):
    """A file format, with the module and class by which mutagen reads it, if it does."""

    MPEG = "mp3", "MP3"
    AAC = "aac", "AAC"
    AC3 = "ac3", "AC3"
    TRUE_AUDIO = "trueaudio", "TrueAudio"
    FLAC = "flac", "FLAC"
    OGG_VORBIS = "oggvorbis", "OggVorbis"
    OGG_OPUS = "oggopus", "OggOpus"
    OGG_SPEEX = "oggspeex", "OggSpeex"
    OGG_FLAC = "oggflac", "OggFLAC"
    MP4 = "mp4", "MP4"
    ASF = "asf", "ASF"
    WAVE = "wave", "WAVE"
    AIFF = "aiff", "AIFF"
    DSDIFF = "dsdiff", "DSDIFF"
    DSF = "dsf", "DSF"
    MONKEYS_AUDIO = "monkeysaudio", "MonkeysAudio"
    WAVPACK = "wavpack", "WavPack"
    MUSEPACK = "musepack", "Musepack"
    OPTIMFROG = "optimfrog", "OptimFROG"
    TAK = "tak", "TAK"
    MATROSKA = "", "Matroska"

    @property
    def mutagen_class(self) -> Any:
        module, name = self.value
        return getattr(import_module(f"mutagen.{module}"), name)


# Bare streams with ID3v2 in front, and perhaps APEv2 and ID3v1 behind.
ID3_STREAMS = {Format.MPEG, Format.AAC, Format.AC3, Format.TRUE_AUDIO}
APE_STREAMS = {Format.MONKEYS_AUDIO, Format.WAVPACK, Format.MUSEPACK, Format.OPTIMFROG, Format.TAK}
# What the first packet of an Ogg stream starts with.
OGG_CODECS = {
    b"\x01vorbis": Format.OGG_VORBIS,
    b"OpusHead": Format.OGG_OPUS,
    b"Speex   ": Format.OGG_SPEEX,
    b"\x7fFLAC": Format.OGG_FLAC,
}

_MAGIC = {
    b"fLaC": Format.FLAC,
    b"\x30\x26\xb2\x75\x8e\x66\xcf\x11": Format.ASF,
    b"\x1a\x45\xdf\xa3": Format.MATROSKA,
    b"DSD ": Format.DSF,
    b"FRM8": Format.DSDIFF,
    b"MAC ": Format.MONKEYS_AUDIO,
    b"wvpk": Format.WAVPACK,
    b"MP+": Format.MUSEPACK,
    b"MPCK": Format.MUSEPACK,
    b"OFR ": Format.OPTIMFROG,
    b"tBaK": Format.TAK,
    b"TTA": Format.TRUE_AUDIO,
    b"ADIF": Format.AAC,
    b"\xff\xf0": Format.AAC,
    b"\xff\xf1": Format.AAC,
    b"\xff\xf8": Format.AAC,
    b"\xff\xf9": Format.AAC,
    b"\x0b\x77": Format.AC3,
}
# Containers whose tags only FFmpeg reads. They may hold MPEG frames, and must not be taken for an MP3 because of that.
FOREIGN = (b"RIFF", b"RIFX", b"riff", b"FORM", b"caff", b"FLV", b".RMF", b".snd")
# QuickTime files older than MP4 have no ftyp.
_FIRST_ATOMS = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")


def id3_size(header: bytes) -> int:
    """The whole length of the ID3v2 tag that starts with these ten bytes; 0 if they start none."""
    if len(header) < 10 or not header.startswith(b"ID3"):
        return 0
    has_footer = header[3] == 4 and header[5] & 0x10
    return 10 + unpack_syncsafe(header[6:10]) + (10 if has_footer else 0)


def unpack_syncsafe(data: bytes) -> int:
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(data)))


def leading_id3(file: BinaryIO) -> list[tuple[int, int]]:
    """The start and end of each ID3v2 tag in front of the audio. Careless programs stack them."""
    spans, start = [], file.seek(0)
    while size := id3_size(file.read(10)):
        spans.append((start, start + size))
        start = file.seek(start + size)
    return spans


def identify(file: BinaryIO) -> tuple[Format | None, int]:
    """The format, or None for one without tags that we know, and where it starts behind any ID3v2 tags."""
    start = file.seek(max((end for _, end in leading_id3(file)), default=0))
    head = file.read(1024)
    if head.startswith(b"OggS"):
        return next((format for magic, format in OGG_CODECS.items() if magic in head), None), start
    if head[4:8] in _FIRST_ATOMS:
        return Format.MP4, start
    if head[:4] in (b"RIFF", b"RF64", b"BW64") and head[8:12] == b"WAVE":
        return Format.WAVE, start
    if head[:4] == b"FORM" and head[8:12] in (b"AIFF", b"AIFC"):
        return Format.AIFF, start
    for magic, format in _MAGIC.items():
        if head.startswith(magic):
            return format, start
    # An MP3 has no signature, and often junk before its first frame.
    if not head.startswith((*FOREIGN, b"APETAGEX")) and (start or _has_mpeg_frames(file)):
        return Format.MPEG, start
    return None, start


def _has_mpeg_frames(file: BinaryIO) -> bool:
    from mutagen.mp3 import HeaderNotFoundError, MPEGInfo

    try:
        info = MPEGInfo(file, 0)
    except HeaderNotFoundError:
        return False
    # Two frames in a row turn up by chance in other data, so those count only at the very start.
    file.seek(0)
    return not info.sketchy or file.read(1) == b"\xff"
