from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from organizer.cli.options import open_library, with_filters
from organizer.cli.output import progress_bar, say
from organizer.settings import Measure
from organizer.text import plural

if TYPE_CHECKING:
    from organizer.library.tracks import TrackFilter


@with_filters
def command(
    ctx: typer.Context,
    filter: "TrackFilter",
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .npz file to write.")],
    features: Annotated[
        Literal["scan", "marsyas"], typer.Option(help="The scan's vectors, or the 388 values.")
    ] = "scan",
    measure: Annotated[
        Literal["fused", Measure] | None, typer.Option(help="Also the matrix of distances by this measure.")
    ] = None,
) -> None:
    """Save paths, labels, feature vectors and distances for NumPy."""
    from organizer.library.similar.export import export_features

    with progress_bar("Measuring") as progress:
        count = export_features(open_library(ctx), out, filter, features=features, measure=measure, progress=progress)
    say(f"Saved {plural(count, 'track')} in {out}.")
