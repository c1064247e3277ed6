"""Read a file's tags. `write` changes its genre and mood, and nothing else."""

from organizer.audio.tags.cover import read_cover
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.read import Tags, read_tags

__all__ = ["TagError", "Tags", "read_cover", "read_tags"]
