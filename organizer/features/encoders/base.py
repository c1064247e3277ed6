"""What every pretrained encoder offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from organizer.features.excerpts import halves, prepare
from organizer.features.spectra import Array

RATE = 16000

Weights = Mapping[str, Array]


class Encoder(ABC):
    """A network that turns sound into a vector. A subclass is one architecture, and an instance one model of it."""

    # A model's tensors whose names start with PREFIX are its weights, under the rest of their names. They belong to
    # this architecture if MARK is among them.
    PREFIX: ClassVar[str]
    MARK: ClassVar[str]
    LAYERS: ClassVar[int]  # of equal size, side by side in the vector
    TRAINED_ON_MUSIC: ClassVar[bool]

    @abstractmethod
    def __init__(self, weights: Weights) -> None: ...

    @abstractmethod
    def embed(self, samples: Array) -> Array:
        """One vector for an excerpt of 3 to 30 seconds, mono at 16 kHz."""

    def describe(self, parts: list[Array]) -> NDArray[np.float16]:
        """From a track's excerpts: their mean vector, and how its halves differ. The shape is (2, values)."""
        parts = prepare(parts, RATE)
        return halves(np.array([self.embed(part) for part in parts]), parts).astype(np.float16)
