"""Save feature vectors and distances as a NumPy .npz file, for experiments in other programs."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from organizer.arguments import one_of, path_text, public
from organizer.errors import OrganizerError
from organizer.genre_names import NONE
from organizer.library.lookup.paths import AnyPath
from organizer.library.predict.space import features_for
from organizer.library.similar import MEASURES, distances
from organizer.library.store import Library, Progress
from organizer.library.tracks import Track, TrackFilter, list_tracks

MAX_MATRIX_TRACKS = 10_000  # 400 MB
MAX_EMD_TRACKS = 2000  # two million pairs, about ten minutes


@public
def export_features(
    library: Library,
    path: AnyPath,
    filter: TrackFilter | None = None,
    *,
    features: str = "scan",
    measure: str | None = None,
    progress: Progress = lambda done, total: None,
) -> int:
    """Write the analysed tracks that pass `filter`, and return their number. The arrays have a row for each:

    `paths`, `ids`, and `labels`, such as "Jazz; Vocal", "-" for none of my genres, or "" for no label;
    `features`: the fused vectors for "scan", or the 388 raw values for "marsyas";
    `distances`: by `measure`, if one is named, with a column for each track too.
    """
    target = Path(os.path.expanduser(path_text(path)))
    one_of("kind of features", features, ("scan", "marsyas"))
    if measure is not None:
        one_of("measure", measure, MEASURES)
    if target.suffix.lower() != ".npz" or target.is_dir():
        raise OrganizerError(f"Name a file that ends in .npz, not {target}.")
    if not target.parent.is_dir():
        raise OrganizerError(f"There is no folder {target.parent}.")

    track_ids, vectors = features_for(library, features)
    row_of = {id_: row for row, id_ in enumerate(track_ids.tolist())}
    tracks = [track for track in list_tracks(library, filter or TrackFilter()) if track.id in row_of]
    if not tracks:
        raise OrganizerError("There is no analysed track to export. Run 'organizer scan', or choose other tracks.")
    arrays: dict[str, NDArray] = {
        "paths": np.array([track.path for track in tracks]),
        "ids": np.array([track.id for track in tracks]),
        "labels": np.array([_label(track) for track in tracks]),
        "features": vectors[[row_of[track.id] for track in tracks]],
    }
    if measure is not None:
        if len(tracks) > (most := MAX_EMD_TRACKS if measure == "mfcc-emd" else MAX_MATRIX_TRACKS):
            raise OrganizerError(
                f"A matrix of {measure} distances may have {most:,} tracks, not {len(tracks):,}. "
                "Choose some: name a folder, or use --genre or --source label."
            )
        arrays["distances"] = distances(library, measure, arrays["ids"], progress=progress)

    partial = target.with_name(f".{target.stem}.{os.getpid()}.npz")
    try:
        np.savez(partial, allow_pickle=False, **arrays)
        os.replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)
    return len(tracks)


def _label(track: Track) -> str:
    return ("; ".join(genre.name for genre in track.genres) or NONE) if track.source == "label" else ""
