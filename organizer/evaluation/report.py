"""The results of an experiment as a table, as JSON and as plots."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from organizer.evaluation.curves import Curve
from organizer.evaluation.examples import Examples
from organizer.evaluation.folds import FoldResult


def as_table(results: Sequence[FoldResult | Curve]) -> tuple[list[str], list[list[str]]]:
    """A header and rows, each score as "mean ± deviation"."""
    header = ["features", "method", *(name.replace("_r2", " R²") for name in results[0].scores)]
    rows = [
        [result.variant.features, result.variant.title, *(_cell(*score) for score in result.scores.items())]
        for result in results
    ]
    return header, rows


def _cell(name: str, values: list[float]) -> str:
    if name.endswith("_r2"):
        return f"{np.mean(values):.3f} ± {np.std(values):.3f}"
    return f"{100 * np.mean(values):.1f} ± {100 * np.std(values):.1f}"


def as_json(examples: Examples, results: Sequence[FoldResult | Curve], protocol: dict[str, Any]) -> dict[str, Any]:
    """The result of a lone variant also stands at the top level, where scripts look first."""
    entries = [result.as_json() for result in results]
    classes = {"classes": examples.names} if results[0].confusion is not None else {}
    return (
        (entries[0] if len(entries) == 1 else {})
        | protocol
        | {"examples": len(examples), **classes, "results": entries}
    )


def write_report(
    folder: Path, examples: Examples, results: Sequence[FoldResult | Curve], protocol: dict[str, Any]
) -> list[Path]:
    """Write results.json, a plot of all scores, and the best variant's confusion matrix. Returns the files."""
    from organizer.evaluation import plots

    files = [folder / "results.json", folder / f"{protocol['protocol']}.png"]
    files[0].write_text(json.dumps(as_json(examples, results, protocol), indent=1) + "\n", encoding="utf-8")
    if curves := [result for result in results if isinstance(result, Curve)]:
        panels: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        for curve in curves:
            panels[curve.variant.features][curve.variant.title] = curve.accuracy
        unit = "labels per genre" if examples.moods is None else "ratings per quadrant"
        plots.plot_curves(files[1], curves[0].per_genre, panels, unit)
    else:
        plots.plot_scores(
            files[1], [(f"{each.variant.features}: {each.variant.title}", each.scores) for each in results]
        )
    if matrices := [(each.confusion, each.variant) for each in results if each.confusion is not None]:
        confusion, variant = max(matrices, key=lambda pair: pair[0].trace())
        files.append(folder / "confusion.png")
        plots.plot_confusion(files[2], confusion, examples.names, f"{variant.features}: {variant.title}")
    return files
