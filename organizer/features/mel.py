"""librosa's mel filter banks, without the seconds that importing librosa would add to every scan worker.

The banks in `KEPT` are built once and come with the package, in mel_banks.npz, which also keeps stored analyses
comparable whatever librosa is installed. After changing `KEPT`, run `python -m organizer.features.mel`.
"""

from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

_FILE = files(__package__) / "mel_banks.npz"


class MelBank(NamedTuple):
    """The arguments of `librosa.filters.mel`. With `norm` 1, each filter sums to 1."""

    sr: int
    n_fft: int
    n_mels: int
    fmin: float = 0
    fmax: float | None = None
    htk: bool = False
    norm: Literal["slaney", 1] = "slaney"

    def build(self) -> NDArray[np.float32]:
        from organizer.compiled import from_librosa

        return from_librosa("filters").mel(**self._asdict()).T.copy()


KEPT = {
    "fast": MelBank(22050, 512, 32, 20, 9000, htk=True, norm=1),
    "fine": MelBank(22050, 2048, 64, 20, 9000, htk=True, norm=1),
    # Of Song and Zhang's 40 filters from 20 to 16,000 Hz, the 28 that are centred below Nyquist.
    "signature": MelBank(11025, 256, 28, 20, 720 * (16700 / 720) ** (29 / 41) - 700, htk=True),
    # As in Slaney's Auditory Toolbox: 13 evenly spaced filters, then 27 whose spacing grows.
    "marsyas": MelBank(22050, 512, 40, 133.33, 6855.5),
    "whisper": MelBank(16000, 400, 80),
    "whisper large": MelBank(16000, 400, 128),
    "musicnn": MelBank(16000, 512, 96),
}


@cache
def mel_filters(bank: MelBank) -> NDArray[np.float32]:
    """(n_fft // 2 + 1, n_mels), to multiply spectra from the right. A bank that is not kept is built now."""
    for name, kept in KEPT.items():
        if kept == bank:
            with _FILE.open("rb") as file:
                return np.load(file)[name]
    return bank.build()


if __name__ == "__main__":
    np.savez_compressed(str(_FILE), allow_pickle=False, **{name: bank.build() for name, bank in KEPT.items()})
