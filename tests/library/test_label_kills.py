"""A process that is killed while it labels leaves the labels and the history in step.

ORGANIZER_KILLS=200 makes it a long run.
"""

import os
import random
import signal
import time

import pytest
from bare_library import add_tracks, label_texts

from organizer.library.genres import merge_genres
from organizer.library.history import list_history, undo_step
from organizer.library.labels import label_tracks
from organizer.library.store import Library

TRACKS = 300


def label_until_killed(path, pipe, seed):
    """Says the number of each step once it is done."""
    rng = random.Random(seed)
    with Library(path) as library:
        for turn in range(10_000):
            name = f"{seed} {turn}"
            number = label_tracks(library, rng.sample(range(1, TRACKS + 1), 100), f"Family > {name}").step
            os.write(pipe, b"%d\n" % number)
            if turn % 2:
                merge_genres(library, [name], "Merged")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_kills_lose_no_label_and_no_history(library):
    add_tracks(library, [None] * TRACKS)
    label_tracks(library, range(1, TRACKS + 1), "First")
    library.close()
    for seed in range(int(os.environ.get("ORGANIZER_KILLS", 8))):
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                label_until_killed(library.path, writing, seed)
            finally:
                os._exit(1)
        os.close(writing)
        with open(reading) as said:
            done = [said.readline()]
            time.sleep(random.Random(seed).uniform(0, 0.08))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
            done = {int(line) for line in [*done, *said]}

        with Library(library.path) as reopened:
            standing = [entry.number for entry in list_history(reopened) if not entry.undone]
            assert done <= set(standing)
            # A step that was half made, or labels without their step, would not lead back to the start.
            for _ in standing[:-1]:
                assert undo_step(reopened).kept == 0
            assert list(label_texts(reopened).values()) == ["First"] * TRACKS
