import hashlib
import os
import random
import shutil
import wave

import av
import numpy as np
import pytest
import taglib
from mutagen.apev2 import APEv2
from mutagen.id3 import ID3, TIT2

from organizer.audio import identity
from organizer.audio.identity import audio_id
from organizer.audio.ids import same_audio
from organizer.audio.synth import RATE, encode, synthesise

SUFFIXES = [".mp3", ".flac", ".ogg", ".m4a", ".wav", ".aiff", ".wma", ".wv"]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("seconds", [2, 12])
def test_retagging_keeps_the_identity_and_other_audio_has_another(tmp_path, make_track, suffix, seconds):
    path = make_track(tmp_path / f"a{suffix}", seconds=seconds)
    before, size = audio_id(str(path)), path.stat().st_size
    with taglib.File(path, save_on_exit=True) as file:
        file.tags.update(GENRE=["Jazz"], COMMENT=["c" * 30000], LYRICS=["l" * 30000], TITLE=["t" * 20000])
    assert path.stat().st_size > size + 65000
    assert audio_id(str(path)) == before
    assert audio_id(str(make_track(tmp_path / f"b{suffix}", seed=1, seconds=seconds))) not in (before, None)


def test_tags_piled_on_both_ends_of_an_mp3(tmp_path, make_track):
    path = make_track(tmp_path / "a.mp3")
    before = audio_id(str(path))
    ape = APEv2()
    ape["Genre"] = "Jazz"
    ape.save(path)
    with path.open("ab") as file:
        file.write(b"LYRICSBEGININD0000210000021LYRICS200")
    id3 = ID3()
    id3.add(TIT2(text="Title"))
    id3.save(path, v1=2)
    assert audio_id(str(path)) == before


def test_a_container_that_only_ffmpeg_knows(tmp_path, make_track):
    def as_matroska(name, seed, title):
        with av.open(make_track(tmp_path / "in.mp3", seed=seed)) as source, av.open(tmp_path / name, "w") as target:
            target.metadata["title"] = title
            stream = target.add_stream_from_template(source.streams.audio[0])
            for packet in source.demux():
                if packet.size:
                    packet.stream = stream
                    target.mux(packet)
        return audio_id(str(tmp_path / name))

    assert as_matroska("a.mka", 0, "A") == as_matroska("b.mka", 0, "B" * 5000) != as_matroska("c.mka", 1, "A")


@pytest.mark.parametrize("suffix", [".wav", ".mp3"])
def test_equally_long_tracks_that_are_silent_but_for_a_moment_differ(tmp_path, suffix):
    ids = set()
    for seed in range(2):
        samples = np.zeros(60 * RATE, np.float32)
        samples[-2 * RATE : -RATE] = synthesise("Folk", seed=seed, seconds=1)
        encode(tmp_path / f"{seed}{suffix}", samples)
        ids.add(audio_id(str(tmp_path / f"{seed}{suffix}")))
    assert len(ids) == 2


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.aiff", "pcm_s16be"), ("a.caf", "pcm_s16le"), ("a.mov", "pcm_s16le"), ("a.mp2", "mp2")]
    + [("a.mka", "flac"), ("a.flac", "flac")],
)
def test_two_muted_seconds_make_another_recording(tmp_path, name, codec):
    def saved(samples):
        with av.open(tmp_path / name, "w") as container:
            stream = container.add_stream(codec, rate=RATE, layout="mono")
            frame = av.AudioFrame.from_ndarray(samples[np.newaxis], format="flt", layout="mono")
            frame.sample_rate, frame.pts = RATE, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
        return audio_id(str(tmp_path / name))

    samples = np.random.default_rng(0).normal(0, 0.1, 48 * RATE).astype(np.float32)
    before = saved(samples)
    assert saved(samples) == before
    samples[17 * RATE : 19 * RATE] = 0
    assert not same_audio(saved(samples), before)


def test_an_id_starts_with_the_short_one_that_libraries_hold(tmp_path):
    sound = random.Random(0).randbytes(80_000)
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(sound)
    windows = b"".join(sound[at : at + 4096] for at in range(5000, 80_000, 10_000))
    assert audio_id(str(tmp_path / "a.wav"))[:16] == hashlib.blake2b(b"80000:" + windows, digest_size=16).digest()


def test_little_of_a_file_is_read(tmp_path, make_track, monkeypatch):
    path = make_track(tmp_path / "a.wav", seconds=30)
    sizes, read = [], identity._read
    monkeypatch.setattr(identity, "_read", lambda file, at, size: sizes.append(size) or read(file, at, size))
    audio_id(str(path))
    assert 0 < sum(sizes) < 50_000 < path.stat().st_size / 25


def test_an_empty_file_has_none(tmp_path):
    (tmp_path / "a.mp3").touch()
    assert audio_id(str(tmp_path / "a.mp3")) is None


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_damage_never_raises(tmp_path, make_track, suffix):
    whole, rng = make_track(tmp_path / f"whole{suffix}", seconds=1), random.Random(0)
    for _ in range(40):
        path = shutil.copy(whole, tmp_path / f"damaged{suffix}")
        with open(path, "r+b") as file:
            file.seek(rng.randrange(4, 100))
            file.write(rng.choice([b"\xff" * 8, bytes(8), rng.randbytes(8)]))
        os.truncate(path, rng.choice([10, 30, 100, 3000, whole.stat().st_size]))
        assert len(audio_id(str(path)) or bytes(16)) in (16, 24)


def test_a_wav_whose_header_claims_too_little(tmp_path, make_track):
    ids = set()
    for seed in range(2):
        path = make_track(tmp_path / f"{seed}.wav", seed=seed)
        data = path.read_bytes()
        at = data.index(b"data") + 4
        path.write_bytes(data[:at] + (400).to_bytes(4, "little") + bytes(500) + data[at + 504 :])
        ids.add(audio_id(str(path)))
    assert len(ids - {None}) == 2
