"""From a file to the bytes that the library stores for it. This runs in scan workers and touches no database.

The kinds of analysis are "sound", "marsyas", and for each pretrained encoder "deep" and a name: its weights' digest.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from organizer.errors import OrganizerError
from organizer.features import DEEP_VERSION, VERSION
from organizer.settings import Settings

if TYPE_CHECKING:
    from organizer.features.encoders.base import Encoder


@dataclass(frozen=True)
class Analysis:
    data: bytes
    duration: float | None


def version(kind: str, settings: Settings) -> str:
    """Stored analyses are comparable, and current, only while this stays the same."""
    extent = "whole" if settings.scan.whole_tracks else "excerpts"
    if kind.startswith("deep"):
        return f"{DEEP_VERSION}{kind.removeprefix('deep')}"
    if kind == "marsyas":
        from organizer.features import marsyas

        return f"{marsyas.VERSION} {extent}"
    return f"{VERSION} {extent}"


@lru_cache(maxsize=1)
def _encoder(location: str, digest: str) -> "Encoder":
    from organizer.analysis.encoder_files import load_model

    model = load_model(location)
    if model.digest != digest:
        raise OrganizerError(f"The model at {location} is not the one that the scan began with.")
    return model.encoder


def analyse(path: str, kind: str, settings: Settings) -> Analysis:
    """Raises DecodeError when the file holds no usable audio, and OSError when it cannot be read just now."""
    # Imported here so that the coordinating process, which only asks for versions, does not pay for them.
    import numpy as np

    from organizer.audio.decode import read_excerpts
    from organizer.features import sound, spectra
    from organizer.features.excerpts import normalise

    if kind.startswith("deep"):
        from organizer.features.encoders.base import RATE

        encoder = _encoder(str(settings.deep.model), kind.removeprefix("deep "))
        excerpts = read_excerpts(path, rate=RATE)
        features = encoder.describe(excerpts.parts)
    else:
        excerpts = read_excerpts(path, rate=spectra.RATE, whole=settings.scan.whole_tracks)
        if kind == "marsyas":
            from organizer.features import marsyas

            features = marsyas.describe(np.concatenate(normalise(excerpts.parts)))
        else:
            features = sound.describe(excerpts.parts, bandwidth=excerpts.source_rate / 2)
    return Analysis(features.tobytes(), excerpts.duration)
