"""The user's ratings of mood: valence and arousal, each from -1 to 1."""

from collections.abc import Iterable, Mapping, Sequence

from organizer.arguments import public, track_id_list
from organizer.errors import OrganizerError
from organizer.library.lookup.choose import choose_tracks
from organizer.library.lookup.paths import AnyPath
from organizer.library.store import Library
from organizer.library.store.label_table import Rating, stored_ratings
from organizer.library.store.steps import Step, recorded
from organizer.text import plural


@public
def rate_tracks(library: Library, wanted: Mapping[int, Rating]) -> int:
    """Give each track its (valence, arousal), all or none. Returns their number."""
    with recorded(library, "ratings") as step:
        return store_ratings(step, wanted)


@public
def unrate_tracks(library: Library, track_ids: Iterable[int]) -> int:
    """Returns the number of ratings removed."""
    with recorded(library, "ratings") as step:
        rated = stored_ratings(step.db, list(track_ids))
        step.set_ratings(dict.fromkeys(rated))
        step.description = f"Removed {plural(len(rated), 'rating')}."
    return len(rated)


def store_ratings(step: Step, wanted: Mapping[int, Rating]) -> int:
    try:
        checked = [checked_rating(*rating) for rating in wanted.values()]
    except (AttributeError, TypeError):
        raise OrganizerError("Ratings are two numbers for each track id: {id: (valence, arousal)}.") from None
    step.set_ratings(dict(zip(track_id_list(wanted), checked, strict=True)))
    step.description = f"Rated {plural(len(wanted), 'track')}."
    return len(wanted)


def tracks_at(library: Library, paths: Sequence[AnyPath]) -> list[int]:
    with library.read() as db:
        return sorted(choose_tracks(db, paths, None, None)) if paths else []


def checked_rating(valence: float, arousal: float) -> Rating:
    for name, value in ("valence", valence), ("arousal", arousal):
        if not -1 <= value <= 1:
            raise OrganizerError(f"{name} is {value:g}, but must be from -1 to 1.")
    return float(valence), float(arousal)
