import wave

import av
import numpy as np
import pytest

from organizer.audio.decode import EXCERPT_SECONDS, EXCERPTS, DecodeError, read_excerpts
from organizer.audio.synth import encode


def tone(seconds, hertz=440, rate=8000):
    return (0.5 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)).astype(np.float32)


def silence(seconds, rate=8000):
    return np.zeros(int(seconds * rate), np.float32)


def pitch(samples, rate=22050):
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)


def write_wav(path, channels, rate=8000):
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, rate, 0, "NONE", ""))
        file.writeframes((np.transpose(channels) * 32767).astype("<i2").tobytes())
    return str(path)


@pytest.mark.parametrize("suffix", [".mp3", ".flac", ".opus", ".m4a", ".wav", ".aiff", ".wma", ".wv"])
def test_excerpts_come_from_all_over_a_track(tmp_path, suffix):
    path = tmp_path / f"steps: [live]{suffix}"
    encode(path, np.concatenate([tone(11, hertz, 16000) for hertz in (300, 500, 700, 900)]), rate=16000)
    excerpts = read_excerpts(str(path), rate=22050)
    assert [pitch(part) for part in excerpts.parts] == pytest.approx([300, 500, 700, 900], abs=2)
    assert excerpts.duration == pytest.approx(44, abs=0.5)
    assert all(len(part) / 22050 == pytest.approx(EXCERPT_SECONDS, abs=0.6) for part in excerpts.parts)


def test_a_long_mix_costs_no_more_than_a_song(tmp_path):
    path = write_wav(tmp_path / "mix.wav", [np.tile(tone(1, rate=2000), 3600)], 2000)
    assert len(read_excerpts(path, rate=2000).parts) == EXCERPTS
    assert sum(map(len, read_excerpts(path, rate=2000, whole=True).parts)) < 1500 * 2000


def test_whole_tracks(tmp_path):
    parts = read_excerpts(write_wav(tmp_path / "a.wav", [tone(60)]), rate=22050, whole=True).parts
    assert sum(map(len, parts)) / 22050 == pytest.approx(60, abs=1)


@pytest.mark.parametrize("sound", [40, 3])
def test_silence_before_a_hidden_track_is_passed_over(tmp_path, sound):
    path = write_wav(tmp_path / "hidden.wav", [np.r_[silence(1800, 2000), tone(sound, rate=2000)]], 2000)
    parts = read_excerpts(path, rate=22050).parts
    assert parts and all(part.std() > 0.3 for part in parts)


def test_a_header_that_claims_far_more_than_there_is(tmp_path):
    path = tmp_path / "cut.mp3"
    encode(path, tone(400), rate=8000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 10])
    parts = read_excerpts(str(path), rate=22050).parts
    assert sum(map(len, parts)) > 14 * 22050
    assert pitch(parts[0]) == pytest.approx(440, abs=2)


def test_a_header_that_claims_far_less_than_there_is(tmp_path):
    short, long = tmp_path / "short.mp3", tmp_path / "long.mp3"
    encode(short, tone(0.5), rate=8000)
    encode(long, tone(40, rate=16000), rate=16000)
    short.write_bytes(short.read_bytes() + long.read_bytes())
    parts = read_excerpts(str(short), rate=22050).parts
    assert sum(map(len, parts)) > 25 * 22050
    assert pitch(parts[-1]) == pytest.approx(440, abs=2)


@pytest.mark.parametrize(("channels", "rate"), [(6, 48000), (8, 8000), (2, 192000)])
def test_channels_are_mixed_down_at_any_rate(tmp_path, channels, rate):
    path = write_wav(tmp_path / "a.wav", [silence(2, rate)] * (channels - 1) + [tone(2, rate=rate)], rate)
    excerpts = read_excerpts(path, rate=22050)
    assert pitch(excerpts.parts[0]) == pytest.approx(440, abs=1)
    assert excerpts.parts[0].std() == pytest.approx(0.5 / 2**0.5 / channels, rel=0.02)
    assert excerpts.source_rate == rate


def test_channels_in_opposite_phase_are_not_silence(tmp_path):
    path = write_wav(tmp_path / "a.wav", [tone(3), -tone(3)])
    assert read_excerpts(path, rate=22050).parts[0].std() > 0.3


def test_a_picture_stream_before_the_audio(tmp_path):
    path = str(tmp_path / "cover.mka")
    with av.open(path, "w", format="matroska") as container:
        picture = container.add_stream("mjpeg", width=16, height=16, pix_fmt="yuvj420p")
        sound = container.add_stream("flac", rate=8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone(3)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = 8000, 0
        container.mux([*picture.encode(av.VideoFrame(16, 16, "yuvj420p")), *sound.encode(frame), *sound.encode(None)])
    assert pitch(read_excerpts(path, rate=22050).parts[0]) == pytest.approx(440, abs=1)


@pytest.mark.parametrize(("samples", "reason"), [(silence(60), "silent"), (tone(0.3), "shorter than a second")])
def test_nothing_to_hear_is_named(tmp_path, samples, reason):
    with pytest.raises(DecodeError, match=reason):
        read_excerpts(write_wav(tmp_path / "a.wav", [samples]), rate=22050)


@pytest.mark.parametrize("name", ["a.mp3", "a.flac", "a.m4a", "a.ogg"])
def test_damage_is_permanent_and_a_missing_file_is_not(tmp_path, name):
    with pytest.raises(OSError):
        read_excerpts(str(tmp_path / name), rate=22050)
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(20000))
    with pytest.raises(DecodeError):
        read_excerpts(str(tmp_path / name), rate=22050)


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.m4a", "aac")])
def test_all_eight_channels_of_7_1_are_mixed_in(tmp_path, name, codec):
    pitches = np.array([300, 500, 700, 60, 900, 1100, 1300, 1500])  # The fourth is for the subwoofer.
    tones = 0.3 * np.sin(2 * np.pi * np.outer(np.arange(3 * 48000) / 48000, pitches))
    with av.open(tmp_path / name, "w") as container:
        stream = container.add_stream(codec, rate=48000, layout="7.1")
        frame = av.AudioFrame.from_ndarray(tones.astype(np.float32).reshape(1, -1), format="flt", layout="7.1")
        frame.sample_rate, frame.pts = 48000, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    second = read_excerpts(str(tmp_path / name), rate=8000).parts[0][8000:16000]
    np.testing.assert_allclose(np.abs(np.fft.rfft(second))[pitches] / 4000, 0.3 / 8, rtol=0.15)
