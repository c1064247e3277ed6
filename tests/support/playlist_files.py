"""Read exported M3U files back."""

from pathlib import Path


def entries(playlist):
    return [line for line in playlist.read_text("utf-8").splitlines() if not line.startswith("#")]


def names(folder, pattern="*.m3u*"):
    """For each playlist in a folder, the names of its files. All are without their suffixes."""
    return {playlist.stem: [Path(line).stem for line in entries(playlist)] for playlist in folder.glob(pattern)}
