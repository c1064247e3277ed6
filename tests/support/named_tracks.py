"""A few tracks with paths, artists and albums but no files, for the rules that choose and label tracks."""

import os
import unicodedata

from sqlalchemy import select

from organizer.library.labels import read_labels
from organizer.library.store.schema import folders, tracks

CAFE = unicodedata.normalize("NFD", "Café.mp3")
TRACKS = {
    "Abba/Hits/01.mp3": {"artist": "ABBA", "album": "Greatest Hits", "file_genre": "Pop"},
    "Abba/Hits/02.mp3": {"artist": "ABBA", "album": "Greatest Hits", "file_genre": "pop"},
    "Abba/Live/01.mp3": {"artist": "Abba", "album": "Live", "file_genre": "Disco; Pop"},
    "Queen/Hits/01.mp3": {"artist": "Queen", "album": "Greatest Hits", "file_genre": "Rap"},
    CAFE: {},
}


def fill(library, root, names=TRACKS):
    with library.write() as db:
        db.execute(folders.insert().prefix_with("OR IGNORE").values(path=bytes(root)))
        for name in names:
            row = {"path": bytes(root / name), "size": 1, "mtime_ns": 1, "audio_id": os.fsencode(name)}
            db.execute(tracks.insert().values(row | TRACKS.get(name, {})))


def labelled(library, root, origins=False):
    with library.read() as db:
        paths = dict(db.execute(select(tracks.c.id, tracks.c.path)).all())
        found = read_labels(db)
    names = {id_: os.path.relpath(os.fsdecode(paths[id_]), root).replace(os.sep, "/") for id_ in found}
    return {names[id_]: (label.text, label.origin) if origins else label.text for id_, label in found.items()}
