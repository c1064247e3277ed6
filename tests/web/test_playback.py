"""Any format as a seekable WAV, and the place to start listening."""

import io
import wave

import numpy as np
import pytest

from organizer.audio.synth import encode
from organizer.errors import OrganizerError
from organizer.web.playback import RATE, VirtualWav, telling_point


def rising_tones(seconds, rate):
    """In second n, a tone of 300 + 100 n Hz."""
    time = np.arange(seconds * rate) / rate
    return (0.5 * np.sin(2 * np.pi * (300 + 100 * time.astype(int)) * time)).astype(np.float32)


def read(file, start, stop):
    return b"".join(file.read(start, stop))


@pytest.mark.parametrize("suffix", [".aiff", ".wma", ".wv", ".m4a", ".opus"])
def test_a_range_holds_the_sound_of_its_place(tmp_path, suffix):
    encode(path := tmp_path / f"tones{suffix}", rising_tones(10, 22050))
    file = VirtualWav(str(path))
    whole = read(file, 0, file.size)
    assert len(whole) == file.size
    with wave.open(io.BytesIO(whole)) as parsed:
        assert parsed.getnframes() / parsed.getframerate() == pytest.approx(10, abs=0.3)
    for second in (0, 3, 8):
        start = 44 + 4 * round((second + 0.25) * RATE)
        left = np.frombuffer(read(file, start, start + 2 * RATE), "<i2")[::2]
        assert 2 * np.abs(np.fft.rfft(left)).argmax() == 300 + 100 * second


def test_ranges_of_a_lossless_file_join_exactly(tmp_path):
    encode(path := tmp_path / "tones.aiff", rising_tones(3, RATE), rate=RATE)
    file = VirtualWav(str(path))
    cuts = [0, 7, 44, 1001, 200_003, file.size]
    assert b"".join(read(file, *span) for span in zip(cuts, cuts[1:], strict=False)) == read(file, 0, file.size)


def test_a_truncated_file_keeps_its_promised_length(tmp_path):
    encode(path := tmp_path / "cut.flac", rising_tones(6, 22050))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    file = VirtualWav(str(path))
    assert len(read(file, 0, file.size)) == file.size
    assert read(file, file.size - 1000, file.size) == bytes(1000)


def test_what_is_no_audio_says_so(tmp_path):
    (tmp_path / "text.wma").write_text("not music")
    with pytest.raises(OrganizerError, match="cannot be played"):
        VirtualWav(str(tmp_path / "text.wma"))


def test_listening_starts_where_something_happens(tmp_path):
    samples = rising_tones(40, 8000) / 100
    samples[19 * 8000 : 23 * 8000] *= 100
    encode(path := tmp_path / "quiet.flac", samples, rate=8000)
    assert 19 <= telling_point(str(path), 40) < 23
    assert telling_point(str(path), 10) == 0
