"""Several genres a track, and sub-genres.

    python benchmarks/genre_lists.py FOLDER... [--draws 10]

See trials.py for the answers that a folder needs. Figures are per cent, over the unlabelled tracks.

If answers list several genres ("Jazz; Vocal"), five tracks of each genre are labelled, once with all their genres
and once with two in three of them giving only the main one:
  first      the main guess is one of the track's genres
  f1         of all guessed genres against all true ones
  written    true pairs of a track and a genre that `tag` would write; precision: of what it would write, right

If they have a column subgenre, some tracks of each sub-genre are labelled, once as "Genre" and once nested:
  family     the guess is the track's genre or one of its sub-genres
  written    `tag` would write it; precision: of those, the track's own genre or sub-genre; specific: a sub-genre
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from trials import User, load_collection, percent

from organizer.library.tracks import list_tracks


def several(user: User, draws: int, *, complete: bool) -> dict[str, list]:
    cells, tally = user.collection.column("genre"), defaultdict(list)
    truth = [set(cell.split("; ")) for cell in cells]
    for seed in range(draws):
        random, rows = np.random.default_rng(seed), []
        for genre in sorted(set().union(*truth)):
            rows += [row for row in random.permutation(len(truth)) if genre in truth[row] and row not in rows][:5]
        brief = random.random(len(cells)) < (0 if complete else 2 / 3)
        user.start_again(np.where(brief, [cell.partition(";")[0] for cell in cells], cells))
        user.label(np.array(rows))
        tracks = {track.id: track for track in list_tracks(user.library)}
        for row in np.flatnonzero(user.unlabelled):
            true, track = truth[row], tracks[user.collection.ids[row]]
            said, sure = {each.name for each in track.genres}, {each.name for each in track.genres if each.confident}
            tally["first"].append([track.genre in true])
            tally["f1"].append([name in true for name in said] + [name in said for name in true])
            tally["written"].append([name in sure for name in true])
            tally["precision"].append([name in true for name in sure])
    return tally


def nested(user: User, draws: int, per_style: int, *, flat: bool) -> dict[str, list]:
    families, tally = user.collection.column("genre"), defaultdict(list)
    # The family in its name keeps a sub-genre apart from a namesake.
    styles = np.array(
        [f"{style} ({family})" for style, family in zip(user.collection.column("subgenre"), families, strict=True)]
    )
    family_of = dict(zip([*styles, *families], [*families, *families], strict=True))
    for seed in range(draws):
        random = np.random.default_rng(seed)
        user.start_again(families if flat else np.array([f"{family_of[style]} > {style}" for style in styles]))
        user.label(
            np.concatenate(
                [random.permutation(np.flatnonzero(styles == each))[:per_style] for each in np.unique(styles)]
            )
        )
        guessed, written, _ = user.guesses()
        family, style = families[user.unlabelled], styles[user.unlabelled]
        tally["family"].append(np.array([family_of.get(name) for name in guessed]) == family)
        tally["written"].append(written)
        tally["precision"].append(((guessed == family) | (guessed == style))[written])
        tally["specific"].append(~np.isin(guessed[written], families))
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--draws", type=int, default=10)
    arguments = parser.parse_args()
    for folder in arguments.folders:
        collection, tallies = load_collection(folder), {}
        with collection.opened() as library:
            user = User(collection, library)
            if any(";" in cell for cell in collection.column("genre")):
                tallies["all genres"] = several(user, arguments.draws, complete=True)
                tallies["mostly the main genre"] = several(user, arguments.draws, complete=False)
            for count in (1, 3) if collection.column("subgenre").any() else ():
                tallies[f"{count} a sub-genre, flat"] = nested(user, arguments.draws, count, flat=True)
                tallies[f"{count} a sub-genre, nested"] = nested(user, arguments.draws, count, flat=False)
        for way, tally in tallies.items():
            print(f"{collection.name}, {way}:", ", ".join(f"{name} {percent(each)}" for name, each in tally.items()))


if __name__ == "__main__":
    main()
