"""A small synthetic collection with a label sheet, for trying the program without any music."""

from pathlib import Path

from organizer.audio.synth import STYLES, encode, synthesise
from organizer.errors import OrganizerError
from organizer.library.store import Progress
from organizer.sheets import write_sheet

TRACKS_PER_STYLE = 12
LABELS_PER_STYLE = 4
SECONDS = 12.0


def make_collection(folder: Path, progress: Progress | None = None) -> dict[str, str]:
    """Write music/ and labels.csv into an empty folder. Returns the style of each file, by name.

    The names and tags give no style away, so every guess comes from the sound.
    """
    if folder.exists() and any(folder.iterdir()):
        raise OrganizerError(f"{folder} is not empty. The demo needs a new folder.")
    (folder / "music").mkdir(parents=True)
    styles = {f"track-{number:02}.mp3": style for number, style in enumerate(STYLES * TRACKS_PER_STYLE, 1)}
    for number, (name, style) in enumerate(styles.items(), 1):
        samples = synthesise(style, seed=number, seconds=SECONDS)
        encode(folder / "music" / name, samples, tags={"title": f"Track {number}"})
        if progress:
            progress(number, len(styles))
    rows = [(f"music/{name}", style) for name, style in styles.items()]
    write_sheet(folder / "labels.csv", ["path", "genre"], rows[: LABELS_PER_STYLE * len(STYLES)])
    return styles
