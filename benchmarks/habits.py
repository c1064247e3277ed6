"""Is what gets written right, however people label?

    python benchmarks/habits.py FOLDER... [--habits even two ...] [--draws 20] [--parts] [--method svm] [--deep]

Each habit is a way of labelling, played on a real library through the product's own functions. See trials.py for
the answers that a folder needs. In per cent of the unlabelled tracks:

  accuracy   the guess is right
  written    `tag` would write it; precision: of those, right; wrong: written and not right
  honest     draws in which the accuracy lies in the range that `status` gives, or it gives none; ranged: it gives one
  gain       what ten more answers brought, and what `status` had foretold (only with --gain)
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from trials import Collection, User, load_collection, percent

from organizer.library.outlook import outlook
from organizer.settings import parse_settings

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


def play(user: User, habit: str, seed: int, tally: dict[str, list], *, gain: bool) -> None:
    rows, right = first_labels(user.collection, habit, seed), user.collection.column("genre")
    if habit == "wanted":
        right = np.where(np.isin(right, right[rows]), right, "-")
    user.start_again(right)
    user.label(rows)
    user.answer(ANSWERS.get(habit, 0))
    guessed, written, guesses = user.guesses()
    right = right[user.unlabelled]
    hits = guessed == right
    tally["accuracy"].append(hits)
    tally["written"].append(written)
    tally["precision"].append(hits[written])
    tally["wrong"].append(written & ~hits)
    tally["honest"].append([not guesses.accuracy or guesses.accuracy[0] <= hits.mean() <= guesses.accuracy[2]])
    tally["ranged"].append([bool(guesses.accuracy)])
    if habit == "wanted":
        tally["recall"].append((written & hits)[right != "-"])
        tally["all guesses: precision"].append(hits[guessed != "-"])
        tally["recall "].append(hits[right != "-"])
    if gain and (before := outlook(user.library)):
        user.answer(10)
        tally["gain"].append([user.guesses()[1].mean() - written.mean()])
        tally["foretold"].append([before.gain / len(hits)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument(
        "--habits", nargs="+", choices=HABITS, default=list(HABITS)[:7], help="\n".join(map(": ".join, HABITS.items()))
    )
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--parts", action="store_true", help="play on five libraries of 100 of the tracks")
    parser.add_argument("--method")
    parser.add_argument("--measures", nargs="+")
    parser.add_argument("--deep", action="store_true")
    parser.add_argument("--gain", action="store_true")
    arguments = parser.parse_args()
    settings = parse_settings({"learn": {"method": arguments.method, "measures": arguments.measures}})
    for folder in arguments.folders:
        whole = load_collection(folder, deep=arguments.deep)
        collections = list(parts_of(whole, 5)) if arguments.parts else [whole]
        habits = [each for each in arguments.habits if each != "artists" or whole.column("artist").any()]
        tallies: dict[str, dict[str, list]] = {habit: defaultdict(list) for habit in habits}
        for number, collection in enumerate(collections):
            with collection.opened(settings) as library:
                for habit in habits:
                    for seed in range(number, arguments.draws, len(collections)):
                        play(User(collection, library), habit, seed, tallies[habit], gain=arguments.gain)
        for habit, tally in tallies.items():
            figures = ", ".join(f"{name.strip()} {percent(values)}" for name, values in tally.items())
            print(f"{whole.name}, {habit}: {figures}", flush=True)


if __name__ == "__main__":
    main()
