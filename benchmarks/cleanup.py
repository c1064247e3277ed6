"""Clean up a collection whose tags are half right: adopt them, and see what the sound makes of them.

    python benchmarks/cleanup.py FOLDER... [--draws 10]

See trials.py for the answers that a folder needs. No file is changed: the tags are made up in a copy of the library.
Seven tracks in ten get one, in one of several spellings. One tag in ten is wrong, and one in twenty is no genre.

  genres     how many there are after adoption, per true genre; 1.00 if none is there twice
  accuracy   per cent of the untagged tracks that are guessed right; clean: the same with right tags in one spelling
  written    per cent of them that `tag` would write; precision: of those, right
  doubts     per cent of the first doubtful tracks, as many as there are wrong tags, whose tag is wrong
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from sqlalchemy import bindparam, update
from trials import User, load_collection, percent

from organizer.genre_names import spelling_key
from organizer.library.adopt import adopt_tags
from organizer.library.store.schema import tracks

SPELLINGS = [str, str, str.upper, str.lower, lambda name: f" {name}.", lambda name: name.replace("&", " and ")]
JUNK = ["Other", "Unknown", "www.example.org", "2004"]


def adopt(user: User, tags: np.ndarray) -> None:
    user.start_again(user.says)
    with user.library.write() as db:
        rows = [{"track": id_, "file_genre": tag} for id_, tag in zip(user.collection.ids.tolist(), tags, strict=True)]
        db.execute(update(tracks).where(tracks.c.id == bindparam("track")), rows)
    adopt_tags(user.library)


def play(user: User, seed: int, tally: dict[str, list]) -> None:
    names, truth = np.unique(user.collection.column("genre"), return_inverse=True)
    random = np.random.default_rng(seed)
    tagged, fate = random.random(len(truth)) < 0.7, random.random(len(truth))
    wrong, junk = tagged & (fate < 0.1), fate > 0.95
    given = names[(truth + wrong * random.integers(1, len(names), len(truth))) % len(names)]
    messy = np.where(junk, random.choice(JUNK, len(truth)), [random.choice(SPELLINGS)(str(name)) for name in given])
    for way, tags in ("clean", names[truth]), ("accuracy", messy):
        adopt(user, np.where(tagged, tags.astype(object), None))
        user.unlabelled = ~tagged
        guessed, written, guesses = user.guesses()
        hits = np.array(
            [spelling_key(a) == spelling_key(b) for a, b in zip(guessed, names[truth][~tagged], strict=True)]
        )
        tally[way].append(hits)
    tally["written"].append(written)
    tally["precision"].append(hits[written])
    first = [doubt.track_id for doubt in guesses.doubts[: wrong.sum()]]
    tally["doubts"].append(np.isin(user.collection.ids[wrong], first))
    tally["genres"].append([len(guesses.genres) / len(names)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--draws", type=int, default=10)
    arguments = parser.parse_args()
    for folder in arguments.folders:
        collection, tally = load_collection(folder), defaultdict(list)
        with collection.opened() as library:
            for seed in range(arguments.draws):
                play(User(collection, library), seed, tally)
        genres = np.mean(tally.pop("genres"))
        print(
            f"{collection.name}: genres {genres:.2f},",
            ", ".join(f"{name} {percent(each)}" for name, each in tally.items()),
        )


if __name__ == "__main__":
    main()
