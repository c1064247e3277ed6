"""The 388-value vector of Markov and Matsui (2014), with the frame sizes of the Marsyas toolkit.

97 values per frame, in the order MFCC (13), timbre (4), crest (24), flatness (24), chroma (14) and line spectral
pairs (18), each followed by its four statistics. So the subsets of 52, 68 and 260 are prefixes of the vector.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

VERSION = "1"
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
    statistics = []
    for column in features.T:
        windows = sliding_window_view(np.ascontiguousarray(column), min(TEXTURE_FRAMES, len(column)))
        means, deviations = windows.mean(axis=1), windows.std(axis=1)
        statistics += [means.mean(), means.std(), deviations.mean(), deviations.std()]
    return np.array(statistics)


def _mfcc(power: np.ndarray) -> np.ndarray:
    from scipy.fft import dct

    linear = 133.33 + 66.67 * np.arange(13)
    corners = np.concatenate([linear, linear[-1] * 1.0711703 ** np.arange(1, 30)])
    # Triangles of equal area.
    filters = [np.interp(_FREQUENCIES, at, [0, 2 / (at[2] - at[0]), 0]) for at in sliding_window_view(corners, 3)]
    return dct(np.log10(power @ np.transpose(filters)), norm="ortho")[:, :13]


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


def _chroma_filters() -> np.ndarray:
    """(12, bins): in the four octaves from middle C, each bin is shared among the pitch classes that it covers."""
    parts = 32
    frequencies = _FREQUENCIES[:, None] + ((np.arange(parts) + 0.5) / parts - 0.5) * RATE / FRAME
    semitones = np.round(12 * np.log2(np.maximum(frequencies, 1) / 261.626))
    covered = (semitones >= 0) & (semitones < 48)  # below, one bin spans several notes; above, pitch fades
    return np.array([(covered & (semitones % 12 == pitch)).mean(axis=1) for pitch in range(12)])


def _chroma(power: np.ndarray) -> np.ndarray:
    """The shares of the twelve pitch classes from C, then the largest over the mean and over the smallest."""
    chroma = np.sqrt(power) @ _chroma_filters().T
    chroma /= chroma.sum(axis=1, keepdims=True)
    peak = chroma.max(axis=1)
    return np.column_stack([chroma, peak / chroma.mean(axis=1), peak / chroma.min(axis=1)])


def linear_prediction(frames: np.ndarray, order: int) -> np.ndarray:
    """Per frame the filter (1, a₁ ... a_order), by the autocorrelation method, whose filters are always stable."""
    lags = np.fft.irfft(np.abs(np.fft.rfft(frames, 2 * frames.shape[1])) ** 2)[:, : order + 1]
    lags[:, 0] = lags[:, 0] * (1 + 1e-9) + _FLOOR  # keeps silence and pure tones solvable
    toeplitz = lags[:, np.abs(np.arange(order)[:, None] - np.arange(order))]
    return np.hstack([np.ones((len(frames), 1)), np.linalg.solve(toeplitz, -lags[:, 1:, None])[..., 0]])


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
