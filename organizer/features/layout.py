"""The layout of a stored analysis. It imports nothing heavy, since reading a library needs it too."""

import numpy as np

# The descriptor's blocks in order, with their sizes.
BLOCKS = {
    "cepstra": 48,
    "bass": 65,
    "crest": 18,
    "band correlations": 120,
    "loudness modulation": 224,
    "modulation shape": 224,
    "fast cepstral modulation": 144,
    "fine cepstral modulation": 128,
    "fast joint modulation": 60,
    "fine joint modulation": 126,
    "sweep direction": 186,
    "attack and decay": 112,
    "activity modulation": 96,
    "persistence": 135,
    "contrast modulation": 72,
    "texture covariance": 378,
    "glides": 72,
    "glide correlations": 36,
    "rhythm pattern": 144,
    "metre": 42,
    "repetition": 35,
    "tuning": 24,
    "chroma change": 48,
    "chord types": 18,
    "note modulation": 72,
    "intervals": 96,
}

# Half precision is far finer than the difference between two excerpts of one track.
RECORD = np.dtype(
    [
        ("descriptor", "<f2", (2, sum(BLOCKS.values()))),  # the mean (NaN if unknown); how the halves differ
        ("fluctuation", "<f2", (20, 60)),
        ("histogram", "<f2", (20, 50)),
        ("signature", "<f2", (30, 39)),
    ]
)
