"""Random commands, page calls and undos, against a plain dictionary of what the labels should be.

In the model a genre is a number with a name, and a label is (genres, whether it was given to that very track).
"""

import random
from itertools import count

import pytest
from bare_library import add_tracks
from page_client import PageClient

from organizer.library.labels import read_labels
from organizer.web.session import Session

TRACKS = list(range(1, 9))
MOVES = 120


class Model:
    def __init__(self):
        self.labels, self.names, self.numbers = {}, {}, count(1)
        self.history = []  # Per step: the labels that it changed and the names, then all after it. None once undone.

    def named(self):
        return {id_: (tuple(self.names[g] for g in genres), own) for id_, (genres, own) in self.labels.items()}

    def in_use(self):
        return sorted({genre for genres, _ in self.labels.values() for genre in genres})

    def new_genre(self):
        number = next(self.numbers)
        self.names[number] = f"Genre {number}"
        return number

    def commit(self, labels, names=None):
        labels, names = {id_: label for id_, label in labels.items() if label}, names or self.names
        if (labels, names) != (self.labels, self.names):
            changed = {id_ for id_ in TRACKS if labels.get(id_) != self.labels.get(id_)}
            self.history.append(({id_: self.labels.get(id_) for id_ in changed}, dict(self.names), labels, dict(names)))
        self.labels, self.names = labels, names

    def give(self, ids, genres, *, own=True, add=False, replace=False):
        labels = dict(self.labels)
        for id_ in ids:
            had, was_own = labels.get(id_, ((), False))
            if add and had and genres:
                labels[id_] = tuple(dict.fromkeys(had + genres)), own or was_own
            elif own or not was_own or had == genres:
                labels[id_] = genres, own or was_own
            elif replace:
                labels[id_] = genres, False
        self.commit(labels)

    def remove(self, ids, genre=None):
        labels = dict(self.labels)
        for id_ in set(ids) & labels.keys():
            genres, own = labels[id_]
            if genre is None or genre in genres:
                rest = tuple(each for each in genres if genre not in (None, each))
                labels[id_] = rest and (rest, own)
        self.commit(labels)

    def merge(self, genre, into):
        swap = {genre: into}
        self.commit({i: (tuple(dict.fromkeys(swap.get(g, g) for g in gs)), o) for i, (gs, o) in self.labels.items()})

    def undo(self, number):
        before, old_names, after, new_names = self.history[number - 1]
        self.history[number - 1] = None
        restored = {id_: before[id_] for id_ in before if self.labels.get(id_) == after.get(id_)}
        # What was taken back must not return when the step that overwrote it is taken back too.
        for id_ in before.keys() - restored.keys():
            if later := next((step[0] for step in self.history[number:] if step and id_ in step[0]), None):
                later[id_] = before[id_]
        self.labels = {id_: label for id_, label in (self.labels | restored).items() if label}
        self.names = self.names | {g: name for g, name in old_names.items() if self.names[g] == new_names[g]}


class Player:
    """Makes one random move in the model and in the library. Each of two tabs has its own, ageing, view."""

    def __init__(self, library, cli, seed):
        self.cli, self.random, self.model = cli, random.Random(seed), Model()
        self.page, self.views = PageClient(Session(library)), [({}, {}), ({}, {})]
        self.genre_steps, self.refused = set(), 0

    def some_tracks(self):
        return self.random.sample(TRACKS, self.random.randint(1, 3))

    def some_genres(self):
        choices = self.model.in_use()[:5] + [self.model.new_genre()]
        return tuple(self.random.sample(choices, min(len(choices), self.random.choice([0, 1, 1, 1, 2]))))

    def typed(self, genres):
        return [self.model.names[genre] for genre in genres]

    def look(self):
        self.views[self.random.randrange(2)] = self.page.seen(TRACKS)["seen"], dict(self.model.labels)

    def from_tab(self, path, ids, checked=True, **body):
        """Whether the server took it, which it must if and only if the tab's view of these tracks still holds."""
        stamps, labels = self.random.choice(self.views)
        stale = checked and any(labels.get(id_) != self.model.labels.get(id_) for id_ in ids)
        self.page.ask(path, 409 if stale else 200, seen=stamps, **body)
        self.refused += stale
        return not stale

    def page_label(self):
        ids, genres, add = self.some_tracks(), self.some_genres(), self.random.random() < 0.3
        if self.from_tab("label", ids, tracks=ids, genres=self.typed(genres), add=add):
            self.model.give(ids, genres, add=add)

    def page_group(self):
        ids, genres, replace = self.some_tracks(), self.some_genres(), self.random.random() < 0.4
        if self.from_tab("label", ids, replace, group=ids, genres=self.typed(genres), replace=replace):
            self.model.give(ids, genres, own=False, replace=replace)

    def page_unlabel(self):
        ids, genre = self.some_tracks(), self.random.choice([None, *self.model.in_use()])
        if self.from_tab("unlabel", ids, tracks=ids, genre=genre and self.page.genre(self.model.names[genre])):
            self.model.remove(ids, genre)

    def command_label(self):
        ids, genres = self.some_tracks(), self.some_genres()
        self.cli("label", "; ".join(self.typed(genres)) or "--none", *(f"/music/{id_:05}.mp3" for id_ in ids))
        self.model.give(ids, genres)

    def command_folder(self):
        genres = self.some_genres()
        self.cli("label", "; ".join(self.typed(genres)) or "--none", "/music")
        self.model.give(TRACKS, genres, own=False)

    def rename(self):
        if genres := self.model.in_use():
            genre, name = self.random.choice(genres), f"Name {next(self.model.numbers)}"
            if self.random.random() < 0.5:
                self.cli("genres", "rename", self.model.names[genre], name)
            else:
                self.page.ask("genres/rename", genre=self.page.genre(self.model.names[genre]), name=name)
            self.model.commit(self.model.labels, self.model.names | {genre: name})
            self.genre_steps.add(len(self.model.history))

    def merge(self):
        if len(genres := self.model.in_use()) > 1:
            pair = self.random.sample(genres, 2)
            if self.random.random() < 0.5:
                self.cli("genres", "merge", *self.typed(pair))
            else:
                genre, into = map(self.page.genre, self.typed(pair))
                self.page.ask("genres/merge", genre=genre, into=into)
            self.model.merge(*pair)
            self.genre_steps.add(len(self.model.history))

    def standing(self):
        return [number for number, step in enumerate(self.model.history, 1) if step]

    def undo_latest(self):
        if standing := self.standing():
            self.cli("undo", "--labels")
            self.model.undo(standing[-1])

    def undo_by_number(self):
        """Any label since the last change to genres; further back, a dictionary cannot say what a name means."""
        since = max(self.genre_steps.intersection(self.standing()), default=0)
        if choices := [number for number in self.standing() if number > since][-4:]:
            self.page.ask("undo", step=(number := self.random.choice(choices)))
            self.model.undo(number)


@pytest.mark.parametrize("seed", range(3))
def test_the_labels_are_what_the_model_says(library, cli, seed):
    add_tracks(library, [None] * len(TRACKS))
    player = Player(library, cli, seed)
    weights = {"look": 8, "page_label": 6, "page_group": 2, "page_unlabel": 2, "command_label": 2, "command_folder": 1}
    weights |= {"rename": 1, "merge": 1, "undo_latest": 2, "undo_by_number": 2}
    moves = player.random.choices(list(weights), list(weights.values()), k=MOVES)
    for done, move in enumerate(moves, 1):
        getattr(player, move)()
        with library.read() as db:
            found = {id_: (label.genres, label.origin == "track") for id_, label in read_labels(db).items()}
        assert found == player.model.named(), " ".join(moves[:done])
    assert player.refused > 3 and len(player.model.history) > 25
