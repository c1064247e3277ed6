"""Options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

import typer

from organizer.settings import Method, Settings, load_settings

if TYPE_CHECKING:
    from organizer.library.store import Library

APP_NAME = "genre-organizer"

MethodOption = Annotated[
    Method | None,
    typer.Option(
        "--method",
        metavar="NAME",
        case_sensitive=False,
        help=f"{', '.join(get_args(Method))}. Default: the setting learn.method.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DeepOption = Annotated[bool, typer.Option("--deep", help="Also listen with a pretrained encoder. Slower.")]
SkipUnknownOption = Annotated[
    bool, typer.Option("--skip-unknown", help="With --csv: pass over rows whose files are not in the library.")
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        "--encoding", metavar="NAME", help="Of a file that is neither UTF-8 nor Windows-1252, such as windows-1251."
    ),
]
PathsArgument = Annotated[
    list[Path] | None, typer.Argument(metavar="PATH", help="Files or folders.", show_default=False)
]
ArtistOption = Annotated[str | None, typer.Option("--artist", metavar="NAME", help="Only this artist's tracks.")]
AlbumOption = Annotated[str | None, typer.Option("--album", metavar="NAME", help="Only this album's tracks.")]


@dataclass
class Files:
    """What --library and --config said."""

    library: Path | None
    config: Path | None

    def library_path(self) -> Path:
        from platformdirs import user_data_path

        return self.library or user_data_path(APP_NAME, appauthor=False) / "library.db"

    def config_path(self) -> Path:
        from platformdirs import user_config_path

        return self.config or user_config_path(APP_NAME, appauthor=False) / "config.yaml"


def read_settings(ctx: typer.Context) -> Settings:
    files: Files = ctx.obj
    return load_settings(files.config_path()) if files.config or files.config_path().exists() else Settings()


def open_library(ctx: typer.Context) -> "Library":
    """The user's library with their settings. It is closed when the command ends."""
    from organizer.library.store import Library

    return ctx.with_resource(Library(ctx.obj.library_path(), read_settings(ctx)))


def _filter_options(
    paths: PathsArgument = None,
    genre: Annotated[str | None, typer.Option(metavar="NAME", help="Only this genre or its sub-genres.")] = None,
    artist: ArtistOption = None,
    album: AlbumOption = None,
    search: Annotated[
        str | None, typer.Option(metavar="WORDS", help="Only tracks with these words in title, artist, album or path.")
    ] = None,
    source: Annotated[
        Literal["label", "predicted", "none"] | None, typer.Option(help="Only tracks whose genre comes from here.")
    ] = None,
    confident: Annotated[
        bool | None, typer.Option("--confident/--unsure", help="Only labels and sure guesses, or only the others.")
    ] = None,
) -> None:
    """Only the signature is used: one option for each field of TrackFilter with the same name."""


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's parameter `filter: "TrackFilter"` with the options that choose tracks."""
    options = inspect.signature(_filter_options).parameters
    parameters = [
        each.replace(kind=each.KEYWORD_ONLY)
        for own in inspect.signature(command).parameters.values()
        for each in (options.values() if own.name == "filter" else [own])
    ]

    def filtered(**arguments: Any) -> None:
        from organizer.library.tracks import TrackFilter

        given = {name: value for name in options if (value := arguments.pop(name)) is not None}
        command(filter=TrackFilter(**given), **arguments)

    filtered.__doc__ = command.__doc__
    filtered.__annotations__ = {each.name: each.annotation for each in parameters}
    filtered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return filtered
