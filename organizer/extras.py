"""Import a package that is installed only with one of our extras."""

from importlib import import_module
from types import ModuleType

from organizer.errors import OrganizerError


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise OrganizerError(f"This needs the extra '{extra}': pip install 'genre-organizer[{extra}]'") from error
