"""For `evaluate`: turn a table, a folder, a sheet or the library into examples and their representations."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from organizer.cli.options import open_library, read_settings
from organizer.cli.output import note, progress_bar
from organizer.errors import OrganizerError
from organizer.evaluation.examples import Examples, Representation
from organizer.evaluation.tables import answered_rows, read_answers, read_feature_table
from organizer.learn.labelled import fair_sample
from organizer.library.lookup import ground_truth
from organizer.library.mood import mood_features
from organizer.library.predict.space import features_for
from organizer.library.scan import scan
from organizer.library.similar import distances
from organizer.library.store import Library
from organizer.text import plural

# A matrix of distances between this many tracks takes 288 MB.
MAX_MEASURED_EXAMPLES = 6000

Input = tuple[Examples, list[Representation]]
Known = dict[int, ground_truth.Truth]


def from_table(path: Path, *, mood: bool, sample: int | None, seed: int) -> Input:
    table = read_feature_table(path, mood=mood)
    if table.ignored_columns:
        note(f"Not used as features: {', '.join(table.ignored_columns)}.")
    if table.blank_rows:
        note(f"Left out {plural(table.blank_rows, 'row')} without an answer.")
    rows = fair_sample(table.examples.classes, sample or len(table.examples), seed)
    return table.examples.take(rows), [replace(table.features, matrix=table.features.matrix[rows])]


def open_user_library(ctx: typer.Context, *, mood: bool) -> tuple[Library, Known, bool]:
    library = open_library(ctx)
    known = ground_truth.truth_in_library(library, mood=mood)
    if not known:
        missing = "ratings" if mood else "labels"
        raise OrganizerError(f"The library has no {missing}. Add some, or name a data set: DIR, --csv or --table.")
    return library, known, mood


def open_data_set(
    ctx: typer.Context, folder: Path | None, csv: Path | None, cache: Path | None, kinds: Sequence[str], *, mood: bool
) -> tuple[Library, Known, bool]:
    """Scan audio into a library of its own, which is thrown away unless `cache` names a file for it."""
    sheet = None
    if csv is not None:
        sheet, mood = read_answers(csv, mood=mood)
        if "path" not in sheet.columns:
            raise OrganizerError(f"{csv} has no column 'path'. For a table of features, use --table.")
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
    return library, known, mood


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
    distinct = np.array(ground_truth.distinct_recordings(library, analysed), dtype=int)
    for count, why in (
        (len(known) - len(analysed), "not analysed"),
        (len(analysed) - len(distinct), "copies"),
    ):
        if count:
            note(f"Left out {plural(count, 'track')}: {why}.")
    if not len(distinct):
        raise OrganizerError("None of the tracks is analysed. Run 'organizer scan'.")

    build = Examples.of_moods if mood else Examples.of_genres
    examples = build([known[id_].value for id_ in distinct], [known[id_].artist for id_ in distinct])
    rows = fair_sample(examples.classes, sample or len(examples), seed)
    examples, chosen = examples.take(rows), distinct[rows]
    if measures and len(chosen) > MAX_MEASURED_EXAMPLES:
        raise OrganizerError(f"Measures are compared on at most {MAX_MEASURED_EXAMPLES:,} tracks. Pass --sample N.")

    sounds = [Representation(name, distances(library, name, chosen), "distances") for name in measures]
    for name in features:
        track_ids, matrix = loaded[_kind_of(name)]
        matrix = matrix[np.searchsorted(track_ids, chosen)]
        if name == "scan":
            sounds.append(Representation(name, matrix, "vectors"))
        else:
            sounds.append(Representation(name, matrix[:, : int(name)], "raw"))
    return examples, sounds


def _kind_of(features: str) -> str:
    return "scan" if features == "scan" else "marsyas"
