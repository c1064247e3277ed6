"""Every tag in a file in one shape for all formats. mutagen reads most; FFmpeg reads the containers that it lacks.

A file may hold several tags, such as ID3v2, APEv2 and ID3v1. They come in the order in which players prefer them.
"""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

from mutagen import apev2, id3

from organizer.audio.tags import atoms, ebml
from organizer.audio.tags.chunks import info_lists, top_chunks
from organizer.audio.tags.code_pages import Undeclared, in_other_code_page, undeclared_text
from organizer.audio.tags.edit import decoded
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.formats import APE_STREAMS, FOREIGN, ID3_STREAMS, Format, id3_size, identify, leading_id3
from organizer.audio.tags.trailers import ape_items, find_trailers


class Layer(NamedTuple):
    kind: str
    # Values by key, in lower case except for ID3. Text is `str`; anything else is mutagen's own object.
    fields: dict[str, list[Any]]

    def texts(self, *keys: str) -> list[str]:
        return [value for key in keys for value in self.fields.get(key, ()) if isinstance(value, str)]


@contextmanager
def parsing() -> Iterator[None]:
    """Turn whatever a parser raises on damaged input into a TagError, and let trouble with the disk through."""
    try:
        yield
    except (TagError, MemoryError):
        raise
    except Exception as error:
        for cause in (error, error.__cause__, error.__context__):
            # mutagen also raises OSError for a short read (no number) and for a seek before the start (22).
            if isinstance(cause, OSError) and cause.errno not in (None, 22):
                raise cause from None
        raise TagError(f"damaged tags ({str(error) or type(error).__name__})") from error


def read_layers(file: BinaryIO, *, partial: bool = False) -> list[Layer]:
    """A damaged tag raises TagError, unless `partial` is set and a better tag was read before it."""
    layers: list[Layer] = []
    try:
        with parsing():
            format, start = identify(file)
            for layer in _layers(file, format, start):
                layers.append(layer)
    except TagError:
        if not (partial and layers):
            raise
    return layers


def in_code_page(layers: list[Layer], code_page: str) -> list[Layer]:
    """With the text of tags that are neither Unicode nor Western decoded, as far as this code page can."""

    def recoded(value: Any) -> Any:
        return (isinstance(value, Undeclared) and decoded(value.raw, code_page)) or value

    return [
        Layer(layer.kind, {key: list(map(recoded, values)) for key, values in layer.fields.items()})
        if code_page and in_other_code_page(chain(*layer.fields.values()))
        else layer
        for layer in layers
    ]


def _layers(file: BinaryIO, format: Format | None, start: int) -> Iterator[Layer]:
    if format is None:
        file.seek(start)
        if file.read(4).startswith(FOREIGN):
            yield _by_ffmpeg(file.name)
    elif format is Format.MATROSKA:
        yield _matroska(file, start)
    elif format is Format.MP4:
        yield from _mp4_layers(file)
    elif format in ID3_STREAMS:
        yield from _leading_id3(file)
        yield from _trailing(file, start)
    elif format in APE_STREAMS:
        yield from _trailing(file, start)
        yield from _leading_id3(file)
    elif format in (Format.WAVE, Format.AIFF, Format.DSDIFF):
        chunks = top_chunks(file, format, start)
        for chunk in chunks:
            if chunk.is_id3:
                yield from _id3_at(file, chunk.data_start)
        for _, fields in info_lists(file, chunks):
            yield _layer("info", ((field.name.decode().lower(), undeclared_text(field.read(file))) for field in fields))
        if format is Format.AIFF:
            keys = {b"NAME": "title", b"AUTH": "artist"}
            named = [chunk for chunk in chunks if chunk.name in keys]
            yield _layer("aiff", ((keys[chunk.name], undeclared_text(chunk.read(file))) for chunk in named))
        yield from _leading_id3(file)
    elif format is Format.DSF:
        file.seek(20)
        if offset := int.from_bytes(file.read(8), "little"):
            yield from _id3_at(file, offset)
    else:
        file.seek(0)
        yield (_asf if format is Format.ASF else _vorbis)(format.mutagen_class(file))
        if format is Format.FLAC:
            yield from _leading_id3(file)
            yield from _trailing(file, start)


def _layer(kind: str, pairs: Iterable[tuple[str, Any]]) -> Layer:
    fields = defaultdict(list)
    for key, value in pairs:
        fields[key].append(value)
    return Layer(kind, dict(fields))


def _leading_id3(file: BinaryIO) -> Iterator[Layer]:
    for start, _ in leading_id3(file):
        yield from _id3_at(file, start)


def _id3_at(file: BinaryIO, offset: int, kind: str = "id3") -> Iterator[Layer]:
    file.seek(offset)
    header = file.read(10)
    if size := id3_size(header):
        tag = id3.ID3(io.BytesIO(header + file.read(size - 10)), translate=False, load_v1=False)
        yield _id3(kind, tag.values())


def _id3(kind: str, frames: Iterable[Any]) -> Layer:
    pairs: list[tuple[str, Any]] = []
    for frame in frames:
        # ID3v2.2 frames are subclasses of their later namesakes.
        name = type(frame).__bases__[0].__name__ if len(frame.FrameID) == 3 else frame.FrameID
        if isinstance(frame, id3.TextFrame):
            key = name + frame.HashKey[len(frame.FrameID) :].lower()
            pairs += [(key, _id3_text(kind, frame, str(text))) for text in frame.text]  # type: ignore[attr-defined]
        else:
            pairs.append((name, frame))
    return _layer(kind, pairs)


def _id3_text(kind: str, frame: Any, text: str) -> str:
    if frame.encoding != id3.Encoding.LATIN1 or text.isascii():
        return text
    raw = text.encode("latin-1")
    return undeclared_text(raw) if kind == "id3v1" else Undeclared(text, raw)


def _trailing(file: BinaryIO, floor: int) -> Iterator[Layer]:
    for kind, start, end in find_trailers(file, floor):
        file.seek(start)
        if kind == "ape":
            yield _ape(file.read(end - start))
        elif kind == "id3":
            yield from _id3_at(file, start, "appended id3")
        elif kind == "id3v1":
            yield _id3("id3v1", id3.ParseID3v1(file.read(128), v2_version=3).values())


def _ape(data: bytes) -> Layer:
    pairs: list[tuple[str, Any]] = []
    try:
        for key, value in apev2.APEv2(io.BytesIO(bytes(24) + data)).items():
            pairs += [(key.lower(), item) for item in (value if value.kind == apev2.TEXT else [bytes(value)])]
    except apev2.error:
        # mutagen gives up on a tag that is empty, or has text that is not UTF-8, as APEv1 often does.
        pairs = [(item.key, item.value if item.is_binary else undeclared_text(item.value)) for item in ape_items(data)]
    return _layer("ape", pairs)


def _vorbis(audio: Any) -> Layer:
    comments = [(key.lower(), value) for key, value in audio.tags or ()]
    return _layer("vorbis", comments + [("picture", picture) for picture in getattr(audio, "pictures", ())])


def _mp4_layers(file: BinaryIO) -> Iterator[Layer]:
    """iTunes' own list first, then other item lists, then QuickTime's texts."""
    itunes = atoms.itunes_path(file, strict=False)
    lists = atoms.tag_lists(file, itunes[:1])
    for tags in sorted(lists, key=lambda tags: (tags.path[-1].name != b"ilst", tags.path != itunes)):
        if tags.path[-1].name == b"ilst":
            yield _item_list(file, tags)
        else:
            named = [(name, item) for item in tags.items if (name := atoms.text_field(tags, item))]
            yield _layer("quicktime", ((name, atoms.item_text(file, tags, item) or "") for name, item in named))


def _item_list(file: BinaryIO, tags: atoms.TagList) -> Layer:
    from mutagen.mp4 import Atoms, MP4Tags

    # mutagen looks only where iTunes has its list, and stumbles over what QuickTime allows around it.
    data = tags.path[-1].read(file)[: tags.items[-1].end - tags.items[0].start] if tags.items else b""
    for name in reversed(atoms.ITUNES_PATH):
        data = atoms.atom(name, bytes(4 * (name == b"meta")) + data)
    numbered = {number.to_bytes(4).decode("latin-1"): key for number, key in enumerate(tags.keys, 1)}
    pairs = []
    for stored, values in MP4Tags(Atoms(alone := io.BytesIO(data)), alone).items():
        key = numbered.get(stored, stored)
        for value in values if isinstance(values, list) else [values]:
            is_text = key.startswith("----") and value.dataformat in (0, 1)
            pairs.append((key.lower(), value.decode(errors="replace") if is_text else value))
    return _layer("mp4", pairs)


def _asf(audio: Any) -> Layer:
    return _layer("asf", ((key.lower(), attribute.value) for key, attribute in audio.tags))


def _matroska(file: BinaryIO, start: int) -> Layer:
    """Several genres may stand under one name, and FFmpeg keeps only the last."""
    layer = _by_ffmpeg(file.name)
    with suppress(TagError):  # FFmpeg reads past damage that stops our own parser
        if len(genres := ebml.stored_texts(file, start, "genre")) > 1:
            layer.fields["genre"] = genres
    return layer


def _by_ffmpeg(path: str) -> Layer:
    import av

    from organizer.audio.container import open_container

    try:
        with open_container(f"file:{path}") as container:
            found = [container.metadata, *(stream.metadata for stream in container.streams.audio[:1])]
    except av.FFmpegError:
        found = []
    # Matroska's keys may come with a level and a language, as in ALBUM/GENRE-eng.
    pairs = ((re.sub(r"^\w+/|-[a-z]{3}$", "", key).lower(), text) for each in found for key, text in each.items())
    # PyAV passes on bytes that are not UTF-8 as surrogates, which could be neither stored nor shown.
    return _layer("ffmpeg", ((key, undeclared_text(text.encode(errors="surrogateescape"))) for key, text in pairs))
