"""For `evaluate`: turn a table, a folder, a sheet or the library into examples and their representations."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

import numpy as np
import typer

from organizer.cli.options import open_library, read_settings
from organizer.cli.output import note, progress_bar
from organizer.errors import OrganizerError
from organizer.evaluation.examples import Examples, Representation
from organizer.evaluation.tables import FeatureTable, answered_rows
from organizer.learn.labelled import fair_sample
from organizer.learn.learner import Learner
from organizer.library.lookup import ground_truth
from organizer.library.mood import mood_features
from organizer.library.predict import default_learner
from organizer.library.predict.space import features_for
from organizer.library.scan import scan
from organizer.library.similar import distances
from organizer.library.store import Library
from organizer.sheets import Sheet
from organizer.similarity.emd import by_simplex
from organizer.text import plural

# A matrix of distances between this many tracks takes 288 MB.
MAX_MEASURED_EXAMPLES = 6000

Input = tuple[Examples, list[Representation]]
Known = dict[int, ground_truth.Truth]


def from_table(table: FeatureTable, *, sample: int | None, seed: int) -> Input:
    if table.ignored_columns:
        note(f"Not used as features: {', '.join(table.ignored_columns)}.")
    if table.blank_rows:
        note(f"Left out {plural(table.blank_rows, 'row')} without an answer.")
    rows = fair_sample(table.examples.classes, sample or len(table.examples), seed)
    return table.examples.take(rows), [replace(table.features, matrix=table.features.matrix[rows])]


def open_user_library(ctx: typer.Context, *, mood: bool) -> tuple[Library, Known]:
    library = open_library(ctx)
    known = ground_truth.truth_in_library(library, mood=mood)
    if not known:
        missing = "ratings" if mood else "labels"
        raise OrganizerError(f"The library has no {missing}. Add some, or name a data set: DIR, --csv or --table.")
    return library, known


def open_data_set(
    ctx: typer.Context,
    folder: Path | None,
    sheet: Sheet | None,
    cache: Path | None,
    kinds: Sequence[str],
    *,
    mood: bool,
) -> tuple[Library, Known]:
    """Scan audio into a library of its own, which is thrown away unless `cache` names a file for it."""
    if sheet is not None:
        if "path" not in sheet.columns:
            raise OrganizerError(f"{sheet.path} has no column 'path'. For a table of features, use --table.")
        sheet.rows = answered_rows(sheet, mood=mood)
        folder = folder or Path(ground_truth.folder_of_sheet(sheet))
    assert folder is not None
    cache = cache or Path(ctx.with_resource(tempfile.TemporaryDirectory()), "library.db")
    settings = read_settings(ctx)
    # A data set may well have a class called "Podcasts".
    settings.scan.exclude = []
    library = ctx.with_resource(Library(cache, settings))
    with progress_bar("Analysing") as progress:
        scan(library, [folder], kinds=kinds, progress=progress)
    known = (
        ground_truth.truth_in_folders(library, folder)
        if sheet is None
        else ground_truth.truth_in_sheet(library, sheet, mood=mood)
    )
    if not known:
        raise OrganizerError(f"{folder} has no folder per genre with audio in it. Give the answers with --csv FILE.")
    return library, known


def from_library(
    library: Library,
    known: Known,
    features: Sequence[str],
    measures: Sequence[str],
    *,
    mood: bool,
    sample: int | None,
    seed: int,
) -> Input:
    """`features` are "scan" or sizes of the 388-value vector's subsets. All representations cover the same tracks."""
    load = mood_features if mood else features_for
    loaded = {name: load(library, name) for name in {"scan", *map(_kind_of, features)}}
    analysed = set(known).intersection(*(track_ids.tolist() for track_ids, _ in loaded.values()))
    paths = ground_truth.distinct_recordings(library, analysed)
    distinct = np.array(list(paths), dtype=int)
    for count, why in (
        (len(known) - len(analysed), "not analysed"),
        (len(analysed) - len(distinct), "copies"),
    ):
        if count:
            note(f"Left out {plural(count, 'track')}: {why}.")
    if not len(distinct):
        raise OrganizerError("None of the tracks is analysed. Run 'organizer scan'.")

    build = Examples.of_moods if mood else Examples.of_genres
    examples = build([known[id_].value for id_ in distinct], [known[id_].artist for id_ in distinct], [*paths.values()])
    rows = fair_sample(examples.classes, sample or len(examples), seed)
    examples, chosen = examples.take(rows), distinct[rows]
    if measures and len(chosen) > MAX_MEASURED_EXAMPLES:
        raise OrganizerError(f"Measures are compared on at most {MAX_MEASURED_EXAMPLES:,} tracks. Pass --sample N.")

    @lru_cache
    def learner_on(kind: Literal["scan", "marsyas"]) -> tuple[Learner, np.ndarray]:
        library.settings.learn.features = kind
        track_ids, learner = default_learner(library)
        return learner, np.searchsorted(track_ids, chosen)

    # The paper's graph and kernel take every pair.
    sounds = [
        Representation(name, distances(library, name, chosen, solver=by_simplex), "distances") for name in measures
    ]
    for name in features:
        track_ids, matrix = loaded[_kind_of(name)]
        matrix = matrix[np.searchsorted(track_ids, chosen)]
        if name == "scan":
            sounds.append(Representation(name, matrix, "vectors", partial(learner_on, "scan")))
        else:
            in_use = name == "388" and library.settings.learn.features == "marsyas"
            learner = partial(learner_on, "marsyas") if in_use else None
            sounds.append(Representation(name, matrix[:, : int(name)], "raw", learner))
    return examples, sounds


def _kind_of(features: str) -> str:
    return "scan" if features == "scan" else "marsyas"
