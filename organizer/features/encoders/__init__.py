"""Pretrained encoders, in NumPy so that they need no deep-learning runtime. Each architecture has one module."""

from organizer.features.encoders.base import Encoder
from organizer.features.encoders.musicnn import Musicnn
from organizer.features.encoders.whisper import Whisper

ARCHITECTURES: dict[str, type[Encoder]] = {"whisper": Whisper, "musicnn": Musicnn}
