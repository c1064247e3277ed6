"""A small collection with every kind of trouble that twenty years of collecting leave behind."""

import os
import shutil
import struct
import unicodedata
import wave as wave_module
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np
from mutagen.flac import FLAC, Picture
from mutagen.mp4 import MP4, MP4Cover
from tag_files import PNG, ape, dsf, frame, id3v1, id3v2, info, riff_chunk

from organizer.audio.synth import RATE, encode, synthesise

CUES = [frame(3, b"GEOB", b"\0application/octet-stream\0\0Serato Markers2\0" + bytes([n]) * 9) for n in (1, 2)]
LINE_BREAK, NOT_UTF8 = "Odd/two\nlines.mp3", os.fsdecode(b"Odd/caf\xe9.mp3")


@dataclass
class Messy:
    """Names are relative to `root`."""

    root: Path
    tracks: set[str] = field(default_factory=set)
    # The rows of the sheet, the tracks that cannot be analysed, and those that no run may change.
    labels: dict[str, str] = field(default_factory=dict)
    problems: set[str] = field(default_factory=set)
    untouchable: set[str] = field(default_factory=set)

    def __post_init__(self):
        self._seeds = count()

    def sound(self, style="Folk"):
        return synthesise(style, seed=next(self._seeds), seconds=4)

    def put(self, name, data, label=None, *, listed=True):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        (self.tracks if listed else self.untouchable).add(name)
        if label:
            self.labels[name] = label
        return path

    def encoded(self, suffix, sound=None, rate=RATE, **tags):
        scratch = self.root.parent / f"scratch{suffix}"
        encode(scratch, self.sound() if sound is None else sound, rate=rate, tags=tags)
        return scratch.read_bytes()

    def bare_mp3(self, sound=None):
        data = self.encoded(".mp3", sound)
        return data[data.index(b"\xff\xf3") :]

    def wav(self, channels, rate):
        with wave_module.open(str(scratch := self.root.parent / "scratch.wav"), "wb") as file:
            file.setparams((len(channels), 2, rate, 0, "NONE", ""))
            file.writeframes((np.transpose(channels) * 32767).astype("<i2").tobytes())
        return scratch.read_bytes()


def build(root):
    root.mkdir()
    messy = Messy(root)
    for add in (_albums, _names, _litter, _genres, _sounds, _tags, _links):
        add(messy)
    return messy


def _albums(messy):
    """Two albums of one name, a compilation, and downloads, with a few labels for genres of awkward names."""
    for style, label, suffix in [("Ambient", "Drone/Ambient", ".flac"), ("Techno", "CON", ".m4a")]:
        for number in range(1, 7):
            tags = {"artist": f"The {style}s", "album": "Greatest Hits", "title": f"Hit\n{number}"}
            data = messy.encoded(suffix, messy.sound(style), **tags)
            messy.put(f"{style}/Greatest Hits/0{number}{suffix}", data, label if number < 5 else None)
    for number, style in enumerate(["Ambient", "Techno", "Folk"]):
        tags = {"artist": "Unknown Artist", "album_artist": "Various Artists", "album": ""}
        messy.put(f"Downloads/{number}.opus", messy.encoded(".opus", messy.sound(style), **tags))
    messy.put("Downloads/copy.flac", (messy.root / "Ambient/Greatest Hits/01.flac").read_bytes(), "Drone/Ambient")


def _names(messy):
    for name in (LINE_BREAK, NOT_UTF8, "Odd/[red]LOUD.MP3", "#1 hit.mp3"):
        messy.put(name, messy.encoded(".mp3"))
    messy.put(unicodedata.normalize("NFD", "Odd/Déjà, vu.mp3"), messy.encoded(".mp3"))
    messy.labels |= {"Odd": "Folk", "#1 hit.mp3": "folk "}


def _litter(messy):
    song = messy.encoded(".mp3")
    for folder in ("@eaDir", "#recycle", "$RECYCLE.BIN", ".Trash-1000", ".snapshots/1", "Podcasts", "Sample Packs"):
        messy.put(f"{folder}/song.mp3", song, listed=False)
    for name in ("._song.mp3", "book.m4b", "cover.jpg", "Long/image.cue"):
        messy.put(name, song, listed=False)
    os.mkfifo(messy.root / "pipe.mp3")


def _genres(messy):
    for number, genre in enumerate([b"(17)", b"17", b"(17)Indie", b"80s\x002 Step"]):
        messy.put(name := f"Theirs/{number}.mp3", id3v2(4, frame(4, b"TCON", b"\0" + genre)) + messy.bare_mp3())
        messy.untouchable.add(name)
    for genre in ("Other", "Unknown", " "):
        messy.put(f"Nobody's/{genre}.mp3", messy.encoded(".mp3", genre=genre))
    messy.labels |= {"Theirs": "Folk", "Nobody's": "Folk"}


def _sounds(messy):
    for name in ("first", "second"):
        messy.put(f"Long/{name}.flac", messy.encoded(".flac", np.r_[np.zeros(5 * RATE, "f"), messy.sound()]))
    hidden = np.r_[np.zeros(1800 * 4000, "f"), messy.sound()]
    messy.put("Long/hidden track.flac", messy.encoded(".flac", hidden, rate=4000))
    # Ten minutes, under a header that tells of four seconds.
    messy.put("Long/image.mp3", messy.bare_mp3() * 150)
    messy.put("Sounds/cut short.wav", messy.encoded(".wav")[:100_000])
    messy.put("Sounds/surround.wav", messy.wav([messy.sound()] * 6, RATE))
    messy.put("Sounds/8 kHz.wav", messy.wav([messy.sound()], 8000))
    messy.put("Sounds/192 kHz.wav", messy.wav([np.repeat(messy.sound(), 4)], 192_000))
    messy.put("Sounds/noise.dsf", dsf(np.random.default_rng(0).bytes(4096 * 200)), "Folk")
    broken = {
        "silent.flac": messy.encoded(".flac", np.zeros(2 * RATE, "f")),
        "tiny.dsf": dsf(),
        "empty.mp3": b"",
        "error page.mp3": b"<html>Not found</html>" * 50,
        "protected.m4p": messy.encoded(".m4a").replace(b"mp4a", b"drms").replace(b"esds", b"sinf"),
    }
    for name, data in broken.items():
        messy.put(f"Broken/{name}", data, "Folk")
        messy.problems.add(f"Broken/{name}")
    messy.untouchable |= {"Broken/empty.mp3", "Broken/error page.mp3"}


def _tags(messy):
    title, cover = frame(3, b"TIT2", b"\0Title"), frame(3, b"APIC", b"\0image/png\0\3\0" + PNG)
    odd = b"".join([*CUES, frame(3, b"XYZW", b"?"), frame(3, b"TPE1", b"\x09?"), cover])
    chapter = frame(4, b"CHAP", b"one\0" + struct.pack(">4I", 0, 1000, 2**32 - 1, 2**32 - 1))
    sound = messy.wav([messy.sound()], RATE)[8:]
    files = {
        "v2.2.mp3": id3v2(2, frame(2, b"TT2", b"\0Title") + bytes(20)) + messy.bare_mp3(),
        "v2.3.mp3": id3v2(3, title + odd) + messy.bare_mp3(),
        "v2.4.mp3": id3v2(4, title + chapter + frame(4, b"TCON", b"\0Old")) + messy.bare_mp3(),
        "v1.mp3": messy.bare_mp3() + id3v1(genre=17),
        "ape.mp3": messy.bare_mp3() + ape(Title=b"Title"),
        "both.mp3": id3v2(3, title) + messy.bare_mp3() + ape(Title=b"Title", Genre=b"Old"),
        "prefix.flac": id3v2(3, title) + messy.encoded(".flac", title="Title"),
        "info.wav": riff_chunk(b"RIFF", sound + info(INAM=b"Title")),
        "compressed.mp3": id3v2(2, bytes(30), flags=0x40) + messy.bare_mp3(),
        **{f"plain{suffix}": messy.encoded(suffix, title="Title") for suffix in (".m4a", ".aiff", ".wma", ".wv")},
    }
    for name, data in files.items():
        messy.put(f"Tags/{name}", data, "Folk")
    messy.untouchable.add("Tags/compressed.mp3")
    mp4 = MP4(messy.root / "Tags/plain.m4a")
    mp4.update({"----:com.apple.iTunes:GENRE": [b"Old"], "covr": [MP4Cover(PNG, MP4Cover.FORMAT_PNG)]})
    mp4.save()
    flac, picture = FLAC(messy.root / "Tags/prefix.flac"), Picture()
    picture.data, picture.mime = PNG, "image/png"
    flac.add_picture(picture)
    flac.save()


def _links(messy):
    root, outside = messy.root, messy.root.parent / "outside"
    outside.mkdir()
    messy.put("Links/read-only.mp3", messy.encoded(".mp3"), "Folk").chmod(0o444)
    messy.put("Links/private.mp3", messy.encoded(".mp3"), "Folk").chmod(0o640)
    os.link(messy.put("Links/seeding.mp3", messy.encoded(".mp3"), "Folk"), outside / "torrent.mp3")
    messy.untouchable |= {"Links/read-only.mp3", "Links/seeding.mp3"}
    link = messy.put("Links/link.mp3", messy.encoded(".mp3"), "Folk")
    link.symlink_to(shutil.move(link, outside / "target.mp3"))
    for name, target in [("loop", root), ("dangling.mp3", "nowhere"), ("itself.mp3", "itself.mp3")]:
        (root / "Links" / name).symlink_to(target)
