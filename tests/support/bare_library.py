"""A library whose tracks have no files, for the rules of labels, genres and the history."""

from organizer.library.labels import read_labels
from organizer.library.store.genre_table import GenreTree
from organizer.library.store.schema import tracks


def add_tracks(library, file_genres):
    """One track for each genre field. Returns their ids."""
    with library.write() as db:
        first = len(db.execute(tracks.select()).all()) + 1
        ids = list(range(first, first + len(file_genres)))
        rows = zip(ids, file_genres, strict=True)
        stamp = {"size": 1, "mtime_ns": 1}
        db.execute(
            tracks.insert(), [{"id": n, "path": b"/music/%05d.mp3" % n, "file_genre": g} | stamp for n, g in rows]
        )
    return ids


def label_texts(library):
    with library.read() as db:
        return {id_: label.text for id_, label in read_labels(db).items()}


def full_names(library):
    with library.read() as db:
        tree = GenreTree(db)
    return set(map(tree.full_name, tree.by_id))
