"""The results of an experiment as a table, as JSON, as sheets and as plots."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from organizer.evaluation.curves import Curve
from organizer.evaluation.examples import Examples
from organizer.evaluation.folds import FoldResult
from organizer.evaluation.scores import Predictions
from organizer.sheets import write_sheet

_TITLES = {"valence_r2": "valence R²", "arousal_r2": "arousal R²", "family_accuracy": "family", "f1": "F1"}


def as_table(results: Sequence[FoldResult | Curve]) -> tuple[list[str], list[list[str]]]:
    """A header and rows, each score as "mean ± deviation". A curve has a row for each kind of score."""
    rows = []
    for result in results:
        features, title = result.variant.features, result.variant.title
        if isinstance(result, FoldResult):
            columns = [_TITLES.get(name, name) for name in result.scores]
            rows.append([features, title, *(_cell(*score) for score in result.scores.items())])
            continue
        columns = [f"n={size}" for size in result.per_genre]
        for name, values in result.scores.items():
            which = title if name == "accuracy" else f"{title}: {_TITLES[name]}"
            rows.append([features, which, *(_cell(name, draws) for draws in values)])
    return ["features", "method", *columns], rows


def _cell(name: str, values: list[float]) -> str:
    if name.endswith("_r2"):
        return f"{np.mean(values):.3f} ± {np.std(values):.3f}"
    return f"{100 * np.mean(values):.1f} ± {100 * np.std(values):.1f}"


def as_json(examples: Examples, results: Sequence[FoldResult | Curve], protocol: dict[str, Any]) -> dict[str, Any]:
    """The result of a lone variant also stands at the top level, where scripts look first."""
    entries = [result.as_json() for result in results]
    classes = {"classes": examples.names} if results[0].tally else {}
    return (
        (entries[0] if len(entries) == 1 else {})
        | protocol
        | {"examples": len(examples), **classes, "results": entries}
    )


def write_report(
    folder: Path, examples: Examples, results: Sequence[FoldResult | Curve], protocol: dict[str, Any]
) -> list[Path]:
    """Write results.json, a plot of all scores and the predictions. Returns the files.

    For genres, also the scores by genre and the best variant's confusion matrix.
    """
    from organizer.evaluation import plots

    files = [folder / "results.json", folder / f"{protocol['protocol']}.png", folder / "predictions.csv"]
    files[0].write_text(json.dumps(as_json(examples, results, protocol), indent=1) + "\n", encoding="utf-8")
    if curves := [result for result in results if isinstance(result, Curve)]:
        panels: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        for curve in curves:
            panels[curve.variant.features][curve.variant.title] = curve.accuracy
        unit = "labels per genre" if examples.moods is None else "ratings per quadrant"
        plots.plot_curves(files[1], curves[0].per_genre, panels, unit)
    else:
        rows = [
            (f"{each.variant.features}: {each.variant.title}", {_TITLES.get(k, k): v for k, v in each.scores.items()})
            for each in results
        ]
        plots.plot_scores(files[1], rows)
    _write_predictions(files[2], examples, results)
    if tallies := [(each.tally, each.variant) for each in results if each.tally]:
        files += [folder / "genres.csv", folder / "confusion.png"]
        lines = [[v.features, v.title, *scores.values()] for tally, v in tallies for scores in tally.by_genre()]
        write_sheet(files[3], ["features", "method", "genre", "precision", "recall", "f1", "support"], lines)
        tally, variant = max(tallies, key=lambda pair: pair[0].confusion.trace())
        plots.plot_confusion(files[4], tally.confusion, examples.names, f"{variant.features}: {variant.title}")
    return files


def _write_predictions(path: Path, examples: Examples, results: Sequence[FoldResult | Curve]) -> None:
    """A row for each variant and each track that it was tested on. Folds and draws are numbered from 0."""

    def text(label: Sequence[int]) -> str:
        return "; ".join(examples.names[code] for code in label)

    def answers(guessed: Any) -> Iterator[list[object]]:
        if isinstance(guessed, Predictions):
            pairs = zip(guessed.rows, guessed.labels(), strict=True)
            return ([text(examples.labels[row]), text(label)] for row, label in pairs)
        assert examples.moods is not None
        return iter(np.hstack([examples.moods[guessed[0]], guessed[1]]).tolist())

    header = [
        "path" if isinstance(examples.sources[0], str) else "row",
        "draw" if isinstance(results[0], Curve) else "fold",
        "features",
        "method",
        *(
            ["genre", "prediction"]
            if results[0].tally
            else ["valence", "arousal", "predicted_valence", "predicted_arousal"]
        ),
    ]
    lines = (
        [examples.sources[row], number, result.variant.features, result.variant.title, *cells]
        for result in results
        for number, guessed in enumerate(result.predictions)
        for row, cells in zip(guessed[0], answers(guessed), strict=True)
    )
    write_sheet(path, header, lines)
