"""Choose the pretrained encoders of the deep pass, and say what that pass still has to do."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, select

from organizer.analysis import hub, passes
from organizer.analysis.encoder_files import load_model, locate, weights_file
from organizer.analysis.workers import usable_cores
from organizer.arguments import listed
from organizer.errors import OrganizerError
from organizer.library.store import Library
from organizer.library.store.encoder_choice import EncoderChoice, KnownEncoder, read_choice, write_choice
from organizer.library.store.schema import analyses, tracks
from organizer.settings import DeepSettings

# Rough processor seconds a track on an idle machine. Larger Whisper models take about as much longer as they are large.
_MUSICNN_SECONDS, _WHISPER_TINY_SECONDS = 0.09, 0.32


class Download(NamedTuple):
    name: str
    size: int | None  # bytes; None if only the hub knows


@dataclass(frozen=True)
class DeepStatus:
    """What `scan(library, kinds=["deep"])` would do."""

    on: bool  # whether every scan does so
    models: list[str]
    downloads: list[Download]
    tracks: int  # that lack the analysis of one of the models
    seconds: float  # a rough estimate for this machine's cores, without the downloads


def deep_status(library: Library) -> DeepStatus:
    """Neither asks the network nor loads a model."""
    downloads, counts, seconds = [], [], 0.0
    with library.read() as db:
        choice = read_choice(db)
        models = wanted_models(library, choice, asked=True)
        for model in models:
            known = last_found_at(choice, model)
            counts.append(count := count_lacking(library, db, known.kind if known else "deep"))
            if os.path.isabs(model):
                file = weights_file(Path(model))
            elif not (file := hub.downloaded(known.location if known else model)) and count:
                downloads.append(Download(model, hub.SIZES.get(model.partition("@")[0])))
            seconds += count * _seconds_a_track(model, file)
    workers = min(library.settings.scan.workers or usable_cores(), usable_cores())
    return DeepStatus(choice.on, models, downloads, max(counts, default=0), seconds / workers)


def _seconds_a_track(model: str, file: Path | None) -> float:
    if os.path.isabs(model) and not file:
        return _MUSICNN_SECONDS
    tiny = hub.SIZES["openai/whisper-tiny"]
    return _WHISPER_TINY_SECONDS * (file.stat().st_size if file else hub.SIZES.get(model, tiny)) / tiny


def turn_off(library: Library) -> None:
    """Stop using encoders. Their analyses are kept, so turning them on again costs only the tracks added since."""
    with library.write() as db:
        choice = read_choice(db)
        choice.on = False
        write_choice(db, choice)


def lacking(library: Library, kind: str) -> ColumnElement[bool]:
    """Selects the usable tracks that have no current analysis of this kind."""
    current = (analyses.c.kind == kind) & (analyses.c.version == passes.version(kind, library.settings))
    return (
        ~tracks.c.missing
        & tracks.c.problem.is_(None)
        & ~exists().where(current, analyses.c.audio_id == tracks.c.audio_id)
    )


def count_lacking(library: Library, db: Connection, kind: str) -> int:
    return db.scalar(select(func.count()).select_from(tracks).where(lacking(library, kind))) or 0


def _setting(library: Library) -> list[str]:
    return list(map(str, listed(library.settings.deep.model)))


def wanted_models(library: Library, choice: EncoderChoice, *, asked: bool) -> list[str]:
    """The remembered models, unless `deep.model` has changed since they were chosen.

    A scan that was not `asked` for the deep pass may merely lack its config file, so the default is no change to it.
    """
    setting = _setting(library)
    changed = setting != choice.setting and (asked or setting != [DeepSettings().model])
    if not (asked or choice.on):
        return []
    if changed or not choice.chosen:
        return list(dict.fromkeys(map(locate, setting)))
    return [locate(each.model) for each in choice.encoders]


def last_found_at(choice: EncoderChoice, model: str) -> KnownEncoder | None:
    """The encoder that `model` led to before. If its files have changed, the one in use, or else the latest."""
    found = [each for each in (*choice.known, *choice.encoders) if locate(each.model) == model]
    return found[-1] if found else None


def identify(choice: EncoderChoice, model: str) -> KnownEncoder:
    """Load a model, downloading it if need be, and enter it among the known ones. Equal weights are one encoder."""
    before = last_found_at(choice, model)
    loaded = load_model(before.location if before and before.revision else model)
    known = next((each for each in choice.known if each.digest == loaded.digest), None)
    if known is None and before and before.digest is None and before.architecture == loaded.architecture:
        known = before
    if known is None:
        choice.known.append(known := KnownEncoder(f"deep {loaded.digest}", loaded.architecture, model))
    known.model, known.digest, known.revision = model, loaded.digest, loaded.revision
    return known


def skipped(model: str, error: OrganizerError) -> str:
    remedy = "Name another with 'scan --model', or stop with 'scan --no-deep'."
    return f"New tracks get their genres without the encoder {model}. {remedy} {error}"


def choose_encoders(library: Library, models: Sequence[str], *, asked: bool) -> tuple[list[KnownEncoder], list[str]]:
    """Settle which encoders the library uses. Returns those that have tracks to analyse, and warnings.

    `models` are located already; without any, `wanted_models` decides. A model that is out of reach is an error only
    if the user has just asked for it. Otherwise its stored analyses go on counting, and a later scan tries again.
    """
    with library.read() as db:
        choice, before = read_choice(db), read_choice(db)
        remembered = {locate(each.model): each for each in choice.in_use}
        wanted = list(models) or wanted_models(library, choice, asked=asked)
        behind = {model for model, each in remembered.items() if count_lacking(library, db, each.kind)}
    if not (asked or wanted):
        return [], []
    if not wanted:
        raise OrganizerError("The setting deep.model names no model.")
    chosen, ready, warnings = {}, {}, []
    for model in wanted:
        known = remembered.get(model)
        # A complete encoder is not loaded, unless the user asks and its files may have been replaced.
        if not known or model in behind or (asked and os.path.isabs(model)):
            try:
                known = identify(choice, model)
                ready[known.kind] = known
            except OrganizerError as error:
                if asked and (models or not known):
                    raise
                warnings.append(skipped(model, error))
        if known is None:
            return [], warnings
        chosen[known.kind] = known
    if asked or wanted != list(remembered):
        choice.setting = _setting(library)
    choice.on, choice.chosen = True, list(chosen)
    if choice != before:
        with library.write() as db:
            write_choice(db, choice)
    return list(ready.values()), warnings
