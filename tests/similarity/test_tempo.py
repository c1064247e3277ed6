import numpy as np

from organizer.features.layout import RECORD
from organizer.features.sonogram import FRAME_RATE, fluctuation_pattern
from organizer.similarity.measures import Fusion

TIME = np.arange(640) / FRAME_RATE


def records_of(tempi):
    """Tracks of four excerpts, whose loudness jumps on the beat. With a tempo of None it jumps at random."""
    random, records = np.random.default_rng(0), np.zeros(len(tempi), RECORD)

    def loudness(tempo):
        beats = np.arange(30) * 60 / tempo if tempo else np.r_[0, np.sort(random.uniform(0, TIME[-1], 30))]
        return np.exp(-15 * (TIME - beats[np.searchsorted(beats, TIME, "right") - 1]))

    for record, tempo in zip(records, tempi, strict=True):
        colour = random.uniform(1, 5, 20)
        excerpts = [np.array([loudness(tempo) for _ in colour]).T * colour for _ in range(4)]
        record["fluctuation"] = fluctuation_pattern([each + random.random(each.shape) for each in excerpts])
    return records


def test_the_nearest_track_has_the_nearest_tempo():
    records = records_of([100, 101, 124, 126, 140, 141, 172, 174])
    vectors = Fusion.fit(["tempo"], records, []).embed(records, [])
    apart = np.linalg.norm(vectors[:, None] - vectors, axis=2)
    assert apart.argsort(axis=1)[:, 1].tolist() == [1, 0, 3, 2, 5, 4, 7, 6]


def test_tempo_counts_only_in_a_library_of_steady_beats():
    measures = ["fluctuation", "tempo"]
    assert list(Fusion.fit(measures, records_of([120, 130, 140] * 22), []).weights) == measures
    assert Fusion.fit(measures, records_of([None, None, 140] * 22), []).weights == {"fluctuation": 1}
    assert list(Fusion.fit(measures, records_of([120, 130, 140]), []).weights) == ["fluctuation"]
