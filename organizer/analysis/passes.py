"""From a file to the bytes that the library stores for it. This runs in scan workers and touches no database."""

from dataclasses import dataclass

from organizer.features import DEEP_VERSION, VERSION
from organizer.settings import Settings


@dataclass(frozen=True)
class Analysis:
    data: bytes
    duration: float | None


def version(kind: str, settings: Settings) -> str:
    """Stored analyses are comparable, and current, only while this stays the same."""
    extent = "whole" if settings.scan.whole_tracks else "excerpts"
    if kind == "deep":
        return f"{DEEP_VERSION} {settings.deep.model}"
    if kind == "marsyas":
        from organizer.features import marsyas

        return f"{marsyas.VERSION} {extent}"
    return f"{VERSION} {extent}"


def prepare(kind: str, settings: Settings) -> None:
    """Fetch what a pass needs before its workers start, or say why that is not possible."""
    if kind == "deep":
        from organizer.analysis.encoder_files import load_encoder

        load_encoder(str(settings.deep.model))


def analyse(path: str, kind: str, settings: Settings) -> Analysis:
    """Raises DecodeError when the file holds no usable audio, and OSError when it cannot be read just now."""
    # Imported here so that the coordinating process, which only asks for versions, does not pay for them.
    import numpy as np

    from organizer.audio.decode import read_excerpts
    from organizer.features import sound, spectra
    from organizer.features.excerpts import normalise

    if kind == "deep":
        from organizer.analysis.encoder_files import load_encoder
        from organizer.features import whisper

        excerpts = read_excerpts(path, rate=whisper.RATE)
        features = whisper.describe(excerpts.parts, load_encoder(str(settings.deep.model)))
    else:
        excerpts = read_excerpts(path, rate=spectra.RATE, whole=settings.scan.whole_tracks)
        if kind == "marsyas":
            from organizer.features import marsyas

            features = marsyas.describe(np.concatenate(normalise(excerpts.parts)))
        else:
            features = sound.describe(excerpts.parts, bandwidth=excerpts.source_rate / 2)
    return Analysis(features.tobytes(), excerpts.duration)
