"""A beets plugin that sets genres through beets itself, so that `beet write` and `beet modify` keep them.

It is installed as `beetsplug.organizer`. beets loads it for every command, so the library is imported only in use.
"""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from optparse import Values
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from beets import config, ui
from beets import library as beets
from beets.dbcore import types
from beets.exceptions import UserError
from beets.plugins import BeetsPlugin

from organizer.errors import OrganizerError, describe_os_error
from organizer.text import plural, printable

if TYPE_CHECKING:
    from organizer.library.store import Library
    from organizer.library.tagging.plugin_plan import Proposal


class _Probability(types.NullFloat):
    def format(self, value: float | None) -> str:
        return "" if value is None else f"{value:.2f}"  # beets' own would show 0.96 as 1.0.


class OrganizerPlugin(BeetsPlugin):
    item_types: ClassVar[dict[str, Any]] = {"organizer_confidence": _Probability()}

    def __init__(self) -> None:
        super().__init__()
        self.config.add({"library": None, "config": None, "auto": False})
        self._imported: list[int] = []  # Ids of items.
        self._moved: dict[str, str] = {}  # From each new path to the old one.
        self.register_listener("album_imported", self._album_imported)
        self.register_listener("item_imported", self._item_imported)
        self.register_listener("item_moved", self._item_moved)
        self.register_listener("cli_exit", self._catch_up)

    def commands(self) -> list[ui.Subcommand]:
        command = ui.Subcommand("organizer", help="preview or set genres from genre-organizer")
        for option, text in {
            "--write": "set the genres and write the files; otherwise only show them",
            "--all": "also set guesses that are not confident",
            "--overwrite": "also replace genres that came from elsewhere",
        }.items():
            command.parser.add_option(option, action="store_true", default=False, help=text)
        command.func = self._run
        return [command]

    def _run(self, lib: beets.Library, options: Values, query: list[str]) -> None:
        with self._library() as library:
            items = list(lib.items(query))
            plan = _plan(library, lib, items, include_unsure=options.all, overwrite=options.overwrite)
            changes = [(item, each.genres) for item, each in plan if each.genres is not None]
            for item, genres in changes:
                ui.print_(printable(f"{item}: {'; '.join(item.genres) or '(none)'} -> {'; '.join(genres) or '(none)'}"))
            failed = self._apply(library, lib, plan, write=True) if options.write else 0
        reasons = Counter(each.reason.value for _, each in plan if each.reason)
        reasons["missing or outside the scanned folders"] = len(items) - len(plan)
        ui.print_(f"{'Set' if options.write else 'Would set'} the genres of {plural(len(changes), 'item')}.")
        if kept := ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common() if count):
            ui.print_(f"Left as they are: {kept}.")
        if changes and not options.write:
            ui.print_("Nothing was changed. Add --write to set them.")
        if failed:
            raise UserError(f"{plural(failed, 'file')} could not be written. Only beets' database has the genres.")

    def _album_imported(self, lib: beets.Library, album: beets.Album) -> None:
        self._imported += [item.id for item in album.items() if item.id]

    def _item_imported(self, lib: beets.Library, item: beets.Item) -> None:
        self._imported += filter(None, [item.id])

    def _item_moved(self, item: beets.Item, source: bytes, destination: bytes) -> None:
        self._moved[os.fsdecode(destination)] = self._moved.pop(os.fsdecode(source), os.fsdecode(source))

    def _catch_up(self, lib: beets.Library) -> None:
        """One scan at the end serves a whole import or move. If it fails, beets has still done its own work."""
        imported, moved, self._imported, self._moved = self._imported, self._moved, [], {}
        try:
            if moved and self._files()[0].exists():
                from organizer.library.scan.named_files import scan_files, track_ids_of

                with self._library() as library:
                    known, _ = track_ids_of(library, moved.values())
                    ours = [new for new, old in moved.items() if old in known]
                    scan_files(library, ours, [os.fsdecode(lib.directory), *map(os.path.dirname, ours)])
            if self.config["auto"].get(bool) and imported:
                with self._library() as library:
                    plan = _plan(library, lib, list(filter(None, map(lib.get_item, imported))), automatic=True)
                    self._apply(library, lib, plan, write=ui.should_write())
                count = sum(each.genres is not None for _, each in plan)
                ui.print_(f"organizer: set the genres of {count:,} of {plural(len(imported), 'new item')}.")
        except UserError as error:
            self._log.warning("{} 'beet organizer' will catch up later.", error)

    def _apply(self, library: "Library", lib: beets.Library, plan: "Plan", *, write: bool) -> int:
        """Returns the number of files that could not be written."""
        from organizer.library.scan.named_files import scan_files
        from organizer.library.tagging.plugins import record_genres

        # Recorded first, so that a genre of ours is never taken for the user's, even after a kill.
        ours = [each for _, each in plan if each.replaced and not each.in_file]
        record_genres(library, {each.track_id: each.genres for each in ours if each.genres})
        changed = [item for item, each in plan if each.genres is not None]
        albums = {item.album_id: album for item in changed if (album := item.get_album())}
        # An album's genres follow its items, unless they are something of its own.
        following = [album for album in albums.values() if album.genres in ([], _commonest(album))]
        outdated = [item for item, each in plan if write and each.genres is not None and not each.in_file]
        to_write = list(filter(self._may_write, outdated))
        with lib.transaction():
            for item, each in plan:
                _set_fields(item, each)
            for album in following:
                album.genres = _commonest(album)
                album.store(inherit=False)
        written = []
        for item in to_write:
            if item.try_write():
                item.store()
                written.append(os.fsdecode(item.path))
        with suppress(OrganizerError):  # If a scan is running, it or the next will see the new tags.
            scan_files(library, written, ())
        return len(outdated) - len(written)

    def _may_write(self, item: beets.Item) -> bool:
        """beets writes all its fields, in place. That must not reach a seeding torrent or undo another's edit."""
        cause = None
        try:
            if os.stat(item.path).st_nlink > 1 and not config["import"]["hardlink"].get(bool):
                cause = "has hard links, which would change with it"
            elif item.mtime and item.current_mtime() > item.mtime:
                now = beets.Item.from_path(item.path)
                if any(
                    (now[name] or None) != (item[name] or None) for name in beets.Item._media_tag_fields - {"genres"}
                ):
                    cause = "was edited in another program; 'beet update' reads it again"
        except (OSError, beets.ReadError) as error:
            cause = f"cannot be read ({error})"
        if cause:
            self._log.warning("{} {}.", printable(os.fsdecode(item.path)), cause)
        return cause is None

    def _files(self) -> tuple[Path, Path | None]:
        """The library and the settings: as the environment names them, else as beets' config does, else the usual."""
        from organizer.cli.options import Files

        def named(name: str) -> Path | None:
            given = os.environ.get(f"ORGANIZER_{name.upper()}") or (
                self.config[name].get() and self.config[name].as_filename()
            )
            return Path(given).expanduser() if given else None

        files = Files(named("library"), named("config"))
        return files.library_path(), files.config or (files.config_path() if files.config_path().exists() else None)

    @contextmanager
    def _library(self) -> Iterator["Library"]:
        from organizer.library.store import Library
        from organizer.settings import load_settings

        path, settings = self._files()
        try:
            with Library(path, load_settings(settings) if settings else None) as library:
                yield library
        except OrganizerError as error:
            raise UserError(str(error)) from error
        except OSError as error:
            raise UserError(describe_os_error(error)) from error


Plan = list[tuple[beets.Item, "Proposal"]]


def _plan(library: "Library", lib: beets.Library, items: Sequence[beets.Item], **choices: bool) -> Plan:
    """The items that are tracks of our library, after a scan if need be, each with what it should get."""
    from organizer.cli.output import progress_bar
    from organizer.library.scan.named_files import scan_files
    from organizer.library.tagging.plugin_plan import Replaced, propose

    by_path = {path: item for item in items if os.path.exists(path := os.fsdecode(item.path))}
    # A single track that was imported in place may lie in a folder that holds much else, such as the home folder.
    albums = {os.path.dirname(path) for path, item in by_path.items() if item.album_id}
    with progress_bar("Scanning") as progress:
        ids = scan_files(library, by_path, [os.fsdecode(lib.directory), *albums], progress)
    kept = {id_: by_path[path].get("organizer_replaced", with_album=False) for path, id_ in ids.items()}
    replaced = {id_: Replaced(**json.loads(text)) for id_, text in kept.items() if text}
    proposals = propose(library, {id_: by_path[path].genres for path, id_ in ids.items()}, replaced, **choices)
    return [(by_path[path], proposals[id_]) for path, id_ in ids.items()]


def _set_fields(item: beets.Item, proposal: "Proposal") -> None:
    fields: dict[str, object] = {
        "organizer_genre": proposal.main_genre,
        "organizer_confidence": proposal.confidence,
        "organizer_mood": proposal.mood,
    }
    if proposal.genres is not None:
        fields["genres"] = proposal.genres
        fields["organizer_replaced"] = proposal.replaced and json.dumps(proposal.replaced._asdict())
    changes = {name: value for name, value in fields.items() if item.get(name, with_album=False) != value}
    for name, value in changes.items():
        if value is None:
            del item[name]
        else:
            item[name] = value
    if changes:
        item.store()


def _commonest(album: beets.Album) -> list[str]:
    counts = Counter(tuple(item.genres) for item in album.items() if item.genres)
    return list(max(counts, key=counts.__getitem__, default=()))
