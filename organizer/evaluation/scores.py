"""Score guessed genres against labels that may have several genres, sub-genres, or none."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from organizer.evaluation.examples import Examples


class Predictions(NamedTuple):
    """Genres are indices into `Examples.names`.

    `rows`: (n,) the examples. `main`: (n,) their main genres. `further`: (m, 2) an index into `rows`, and a genre.
    """

    rows: np.ndarray
    main: np.ndarray
    further: np.ndarray = np.zeros((0, 2), int)

    def labels(self) -> list[list[int]]:
        labels = [[code] for code in self.main.tolist()]
        for place, code in self.further.tolist():
            labels[place].append(code)
        return labels


@dataclass
class Tally:
    """Counts over folds or draws. A genre's counts include the tracks of its sub-genres."""

    examples: Examples
    confusion: np.ndarray = field(init=False)  # A row per true genre and a column per guess.
    counts: np.ndarray = field(init=False)  # For each genre: tracks that have it, that were given it, and both.

    def __post_init__(self) -> None:
        size = len(self.examples.names)
        self.confusion, self.counts = np.zeros((size, size), int), np.zeros((3, size), int)

    def add(self, guessed: Predictions) -> dict[str, float]:
        """Returns the scores of these alone: "accuracy", and where they say more, "family_accuracy" and "f1"."""
        examples, main = self.examples, guessed.main
        within, named = examples.within, examples.matrix([examples.labels[row] for row in guessed.rows])
        true, said = _either(named, within), _either(examples.matrix(guessed.labels()), within)
        # The label "House" does not deny "Deep House", so such a guess counts as "House".
        said &= true | ~_either(named, within.T)
        matches = named & within[main]
        right = matches.any(axis=1)
        counted_as = np.where(right, matches.argmax(axis=1), [examples.classes[guessed.rows], main])
        np.add.at(self.confusion, tuple(counted_as), 1)
        self.counts += (counts := np.array([true, said, true & said]).sum(axis=1))

        scores = {"accuracy": float(right.mean())}
        if examples.nested:
            scores["family_accuracy"] = float((true & within[main]).any(axis=1).mean())
        if examples.nested or examples.several:
            scores["f1"] = float(2 * counts[2].sum() / counts[:2].sum())
        return scores

    def by_genre(self) -> list[dict[str, Any]]:
        """A share of nothing, such as the precision of a genre that was never guessed, is None."""
        return [
            {
                "genre": name,
                "precision": both / said if said else None,
                "recall": both / true if true else None,
                "f1": 2 * both / (true + said) if true + said else None,
                "support": true,
            }
            for name, (true, said, both) in zip(self.examples.names, self.counts.T.tolist(), strict=True)
        ]

    def as_json(self) -> dict[str, Any]:
        return {"confusion": self.confusion.tolist(), "by_genre": self.by_genre()}


def _either(chosen: np.ndarray, relation: np.ndarray) -> np.ndarray:
    """The product of two boolean matrices, which is far quicker in floating point."""
    return chosen.astype(np.float32) @ relation.astype(np.float32) > 0
