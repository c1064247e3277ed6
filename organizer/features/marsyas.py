"""The 388-value vector of Markov and Matsui (2014), with the frame sizes of the Marsyas toolkit.

97 values per frame, in the order MFCC (13), timbre (4), crest (24), flatness (24), chroma (14) and line spectral
pairs (18), each followed by its four statistics. So the subsets of 52, 68 and 260 are prefixes of the vector.
"""

from functools import cache

import numpy as np

from organizer.features.mel import KEPT, mel_filters
from organizer.features.spectra import cosine_basis

VERSION = "2"
RATE = 22_050
FRAME = 512
TEXTURE_FRAMES = 20
LPC_ORDER = 18

_FREQUENCIES = np.arange(FRAME // 2 + 1) * RATE / FRAME
_FLOOR = 1e-10  # a power below the noise of 16-bit audio
_BLOCK = 4096  # frames at a time, so that a long track takes little memory


def describe(samples: np.ndarray) -> np.ndarray:
    """The float32 vector of 388 values for mono samples in [-1, 1] at 22,050 Hz."""
    if len(samples) < FRAME:
        raise ValueError(f"At least {FRAME} samples are needed, not {len(samples)}.")
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    blocks = []
    for start in range(0, len(frames), _BLOCK):
        lead = min(start, 1)  # flux looks one frame back
        blocks.append(frame_features(frames[start - lead : start + _BLOCK])[lead:])
    return summarise(np.vstack(blocks)).astype(np.float32)


def frame_features(frames: np.ndarray) -> np.ndarray:
    """(frames, 97) values from (frames, 512) samples."""
    frames = frames.astype(float)
    window = np.hamming(FRAME)
    power = np.abs(np.fft.rfft(frames * window)) ** 2 + _FLOOR
    emphasised = frames - 0.97 * np.pad(frames[:, :-1], ((0, 0), (1, 0)))
    pairs = line_spectral_pairs(linear_prediction(emphasised * window, LPC_ORDER))
    return np.hstack([_mfcc(power), _timbre(frames, power), *_crest_and_flatness(power), _chroma(power), pairs])


def summarise(features: np.ndarray) -> np.ndarray:
    """Per column: the mean and deviation over the clip of its sliding mean, then of its sliding deviation."""
    size, centre = min(TEXTURE_FRAMES, len(features)), features.mean(axis=0)
    centred = np.pad(features - centre, ((1, 0), (0, 0)))
    means, squares = ((sums[size:] - sums[:-size]) / size for sums in (centred.cumsum(0), (centred**2).cumsum(0)))
    deviations = np.sqrt(np.maximum(squares - means**2, 0))
    return np.column_stack([centre + means.mean(0), means.std(0), deviations.mean(0), deviations.std(0)]).ravel()


def _mfcc(power: np.ndarray) -> np.ndarray:
    return np.log10(power @ mel_filters(KEPT["marsyas"])) @ cosine_basis(40)[:, :13]


def _timbre(frames: np.ndarray, power: np.ndarray) -> np.ndarray:
    """Zero crossings per sample; centroid and roll-off as shares of the Nyquist frequency; flux."""
    crossings = np.diff(frames < 0, axis=1).mean(axis=1)
    position = _FREQUENCIES / _FREQUENCIES[-1]
    cumulative = power.cumsum(axis=1)
    centroid = power @ position / cumulative[:, -1]
    rolloff = position[(cumulative >= 0.9 * cumulative[:, -1:]).argmax(axis=1)]
    level = np.log(power)
    flux = np.sqrt((np.diff(level, axis=0, prepend=level[:1]) ** 2).mean(axis=1))
    return np.column_stack([crossings, centroid, rolloff, flux])


def _crest_and_flatness(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In 24 quarter-octave bands. The floor under the power makes both 1 in a silent band."""
    crest, flatness = np.ones((2, len(power), 24))
    edges = 250 * 2 ** (np.arange(25) / 4) * FRAME / RATE
    for band, (low, high) in enumerate(zip(0.95 * edges[:-1], 1.05 * edges[1:], strict=True)):
        if high <= FRAME / 2:
            inside = power[:, round(low) : round(high) + 1]
            mean = inside.mean(axis=1)
            crest[:, band] = inside.max(axis=1) / mean
            flatness[:, band] = np.exp(np.log(inside).mean(axis=1)) / mean
    return crest, flatness


@cache
def _chroma_filters() -> np.ndarray:
    """(12, bins), mostly the four octaves from middle C: below, one bin spans several notes; above, pitch fades."""
    from organizer.compiled import from_librosa

    return from_librosa("filters").chroma(sr=RATE, n_fft=FRAME, ctroct=5.25, octwidth=1, norm=1)


def _chroma(power: np.ndarray) -> np.ndarray:
    """The shares of the twelve pitch classes from C, then the largest over the mean and over the smallest."""
    chroma = np.sqrt(power) @ _chroma_filters().T
    chroma /= chroma.sum(axis=1, keepdims=True)
    peak = chroma.max(axis=1)
    return np.column_stack([chroma, peak / chroma.mean(axis=1), peak / chroma.min(axis=1)])


def linear_prediction(frames: np.ndarray, order: int) -> np.ndarray:
    """Per frame the filter (1, a₁ ... a_order), by Burg's method, whose filters are always stable."""
    from organizer.compiled import from_librosa

    lpc = from_librosa("lpc")
    # A trace of noise keeps silence and pure tones solvable. One frame at a time is faster than all at once.
    noise = np.random.default_rng(0).normal(0, _FLOOR**0.5 / 100, frames.shape[1])
    return np.array([lpc(frame, order=order) for frame in frames + noise])


def line_spectral_pairs(filters: np.ndarray) -> np.ndarray:
    """Per stable filter of even order its line spectral frequencies, rising, as shares of the Nyquist frequency."""
    half = filters.shape[1] // 2
    padded = np.pad(filters, ((0, 0), (0, 1)))
    cosines = []
    for sign in 1, -1:
        # The symmetric or antisymmetric part, divided by its fixed root at z = -sign.
        alternate = (-sign) ** np.arange(half + 1)
        part = np.cumsum((padded + sign * padded[:, ::-1])[:, : half + 1] * alternate, axis=1) * alternate
        # On the unit circle that is a monic Chebyshev series in cos ω. Its roots are the eigenvalues
        # of the matrix that multiplies the Chebyshev polynomials by cos ω.
        series = part[:, :0:-1].copy()
        series[:, 0] /= 2
        matrix = np.tile((np.eye(half, k=1) + np.eye(half, k=-1)) / 2, (len(filters), 1, 1))
        matrix[:, 0, 1] = 1
        matrix[:, -1] -= series / 2
        cosines.append(np.linalg.eigvals(matrix).real)
    return np.sort(np.arccos(np.clip(np.hstack(cosines), -1, 1)), axis=1) / np.pi
