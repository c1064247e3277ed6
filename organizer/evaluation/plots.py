"""Pictures of results and of the mood plane. Figures are made without pyplot, so no display is needed."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from organizer.errors import OrganizerError
from organizer.text import printable

AnyPath = str | os.PathLike[str]
FORMATS = (".png", ".svg", ".pdf")
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ["#E69F00", "#D55E00", "#0072B2", "#009E73", "#777777", "#CC79A7", "#56B4E9", "#000000"]
_STYLE = {
    "text.parse_math": False,  # a genre such as "A$AP $ound" stays text
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@contextmanager
def _figure(path: AnyPath, width: float, height: float) -> Iterator[Figure]:
    if not os.fspath(path).lower().endswith(FORMATS):
        raise OrganizerError(f"{path}: the name of a plot must end in {', '.join(FORMATS[:-1])} or {FORMATS[-1]}.")
    with rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((width, height), dpi=100, layout="constrained")
        yield figure
        figure.savefig(path)


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def plot_curves(path: AnyPath, sizes: Sequence[int], panels: dict[str, dict[str, np.ndarray]], unit: str) -> None:
    """A panel per representation, with a line per method from its scores of shape (sizes, draws)."""
    methods = list(dict.fromkeys(method for lines in panels.values() for method in lines))
    with _figure(path, 2.2 + 2.0 * len(panels), 3) as figure:
        all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        handles = {}
        for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
            for method, scores in lines.items():
                colour = _colour(methods.index(method))
                (handles[method],) = axes.plot(sizes, scores.mean(axis=1), "o-", color=colour, markersize=3)
            axes.set(title=printable(title), xscale="log", xlabel=unit)
            axes.set_xticks(sizes, [str(size) for size in sizes])
            axes.xaxis.set_minor_locator(NullLocator())
            axes.grid(alpha=0.25)
        all_axes[0].set_ylabel("accuracy")
        all_axes[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        figure.legend(handles.values(), handles.keys(), loc="outside right center")


def plot_scores(path: AnyPath, rows: Sequence[tuple[str, Mapping[str, Any]]]) -> None:
    """The mean and deviation over the folds, a line per variant and a panel per kind of score."""
    kinds = list(rows[0][1])
    with _figure(path, 3.5 + 2.5 * len(kinds), 0.9 + 0.22 * len(rows)) as figure:
        for axes, kind in zip(figure.subplots(1, len(kinds), sharey=True, squeeze=False)[0], kinds, strict=True):
            folds = np.array([scores[kind] for _, scores in rows])
            axes.errorbar(folds.mean(axis=1), range(len(rows)), xerr=folds.std(axis=1), fmt="o", color=_colour(2))
            axes.set_yticks(range(len(rows)), [printable(title) for title, _ in rows])
            axes.set(xlabel=kind, ylim=(len(rows) - 0.5, -0.5))
            axes.locator_params(axis="x", nbins=5)
            axes.grid(axis="x", alpha=0.25)


def plot_confusion(path: AnyPath, counts: np.ndarray, names: Sequence[str], title: str) -> None:
    """Each row shows, in per cent, where one true genre's tracks went."""
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(2.6 + 0.28 * len(names), 30)
    labels = [printable(name)[:24] for name in names]
    with _figure(path, side, side) as figure:
        axes = figure.subplots()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
        axes.set_xticks(range(len(names)), labels, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), labels)
        axes.set(xlabel="guess (% of the row)", ylabel="truth", title=printable(title))
        for row, column in np.argwhere(shares >= 0.5):
            share = shares[row, column]
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", color="w" if share > 55 else "k")


def plot_mood_plane(
    path: AnyPath, points: np.ndarray, regions: np.ndarray, rated: np.ndarray, words: Sequence[str]
) -> None:
    """Estimates as dots in the colour of their region, ratings as rings, and each quadrant's word in its corner."""
    colours = np.array(_COLOURS)[regions]
    size = float(np.clip(8000 / max(len(points), 1), 0.5, 16))
    with _figure(path, 4.6, 4.8) as figure:
        axes = figure.subplots()
        axes.axhline(0, color="0.8", linewidth=0.8, zorder=0)
        axes.axvline(0, color="0.8", linewidth=0.8, zorder=0)
        # Rasterised, or 100,000 dots would make a vector file that no viewer opens.
        x, y = points.T
        axes.scatter(x[~rated], y[~rated], s=size, c=colours[~rated], alpha=0.6, linewidths=0, rasterized=True)
        axes.scatter(x[rated], y[rated], s=30, facecolors="none", edgecolors="k", linewidths=0.8, rasterized=True)
        for region, (right, up) in enumerate([(1, 1), (-1, 1), (-1, -1), (1, -1)]):
            word, align = printable(words[region]), "right" if right > 0 else "left"
            axes.text(1.1 * right, 1.12 * up, word, color=_colour(region), weight="bold", ha=align, va="center")
        axes.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
        axes.set(xlabel="valence: unpleasant to pleasant", ylabel="arousal: quiet to lively")
        axes.set_title(f"{(~rated).sum():,} estimated (dots), {rated.sum():,} rated (rings)")
