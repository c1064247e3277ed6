"""Is what gets written right, however people label?

    python benchmarks/habits.py FOLDER... [--habits even two ...] [--draws 20] [--leave-out] [--parts] [--deep]

Each habit is a way of labelling, played on a real library through the product's own functions. See trials.py for
the answers that a folder needs. In per cent of the unlabelled tracks:

  accuracy   the guess is right
  written    `tag` would write it; precision: of those, right; wrong: written and not right
  honest     draws in which the accuracy lies in the range that `status` gives, or it gives none; ranged: it gives one
  gain       what ten more answers brought, and what `status` had foretold (only with --gain)
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from confidence import fitted_without_each, trials_of
from labelling import ANSWERS, HABITS, first_labels, parts_of
from trials import User, load_collection, percent

from organizer.learn import verdict
from organizer.library.outlook import outlook
from organizer.settings import parse_settings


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
    parser.add_argument("--leave-out", action="store_true", help="fit the confidence on the other folders first")
    parser.add_argument("--parts", action="store_true", help="play on five libraries of 100 of the tracks")
    parser.add_argument("--method")
    parser.add_argument("--measures", nargs="+")
    parser.add_argument("--deep", action="store_true")
    parser.add_argument("--gain", action="store_true")
    arguments = parser.parse_args()
    settings = parse_settings({"learn": {"method": arguments.method, "measures": arguments.measures}})
    left_out = fitted_without_each(trials_of(arguments.folders)) if arguments.leave_out else None
    if left_out == {}:
        parser.error("--leave-out needs two collections whose names start with different words")
    for folder in arguments.folders:
        if left_out:
            verdict.FITTED = left_out[folder.name]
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
