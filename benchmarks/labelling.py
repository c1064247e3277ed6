"""Ways in which people label, as draws from a collection."""

from collections.abc import Iterator

import numpy as np
from trials import Collection

HABITS = {
    "even": "five tracks of every genre",
    "half": "ten tracks each of half the genres",
    "two": "ten tracks each of two genres",
    "lopsided": "two thirds of one genre, at most 80 tracks, and one track of every other",
    "artists": "every track of three artists in each genre",
    "two+30": "as two, then 30 answers to `suggest`",
    "asked50": "three blind labels, then 47 answers to `suggest`",
    "wanted": "as two+30, all other genres being 'none of my genres'",
    "most": "three in five of all tracks, drawn by lot",
}
ANSWERS = {"two+30": 30, "asked50": 47, "wanted": 30}


def first_labels(collection: Collection, habit: str, seed: int) -> np.ndarray:
    random, genres, truth = np.random.default_rng(seed), collection.genres, collection.truth
    if habit in ("asked50", "most"):
        return random.permutation(len(truth))[: 3 if habit == "asked50" else len(truth) * 3 // 5]
    if habit == "artists":
        artists = collection.column("artist")
        chosen = [random.permutation(np.unique(artists[truth == genre]))[:3] for genre in range(genres)]
        return np.flatnonzero(np.isin(artists, np.concatenate(chosen)))
    counts = {
        "even": [5] * genres,
        "half": [10] * ((genres + 1) // 2),
        "lopsided": [80] + [1] * (genres - 1),
    }.get(habit, [10, 10])
    return collection.draw(random.permutation(counts + [0] * (genres - len(counts))), seed)


def parts_of(collection: Collection, count: int) -> Iterator[Collection]:
    for seed in range(count):
        yield collection.take(np.random.default_rng(seed).permutation(len(collection.ids))[:100])
