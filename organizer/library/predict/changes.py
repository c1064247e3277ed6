"""Which tracks of a stale result are as they were, so that a large library computes only the others again."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from organizer.library.store.derived import Arrays

SMALL = 1000  # A library of up to this many tracks is always worked out afresh, which takes about a second.
DRIFT = 0.25  # So is a larger one once this share of it has changed: each track then costs about five builds in all.


class Changes(NamedTuple):
    before: NDArray[np.intp]  # Each track's row in the stale result, or -1 if it is to be computed.
    state: Arrays  # To store with the new result, for the next comparison.

    @property
    def afresh(self) -> bool:
        return not (self.before >= 0).any()

    @property
    def rows(self) -> NDArray[np.intp]:
        """Those to be computed."""
        return np.flatnonzero(self.before < 0)

    def carry(self, old: NDArray) -> NDArray:
        """A stale array with its rows in their new places. Those in `rows` are left to be filled."""
        return old.take(self.before, axis=0)


def find_changes(old: Arrays, recipe: str, ids: NDArray, keys: NDArray) -> Changes:
    """`recipe` sums up what all tracks' results depend on, and `keys` what each track's does. `ids` are rising."""
    before, drift = np.full(len(ids), -1), 0
    if len(ids) > SMALL and old.get("recipe") == recipe and len(old["ids"]):
        found = np.minimum(np.searchsorted(old["ids"], ids), len(old["ids"]) - 1)
        same = (old["ids"][found] == ids) & (old["keys"][found] == keys)
        so_far = int(old["drift"]) + max(len(ids), len(old["ids"])) - int(same.sum())
        if so_far <= DRIFT * len(ids):
            before, drift = np.where(same, found, -1), so_far
    return Changes(before, {"recipe": np.array(recipe), "ids": ids, "keys": keys, "drift": np.array(drift)})
