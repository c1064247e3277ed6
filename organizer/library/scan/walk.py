"""Find the music files below some folders, without opening any of them."""

import os
import re
import stat
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from unicodedata import normalize

from organizer.library.lookup.paths import enclosing, upwards
from organizer.library.scan.ignore import MARKERS, Rules, read_marker

SUFFIXES = frozenset(
    """3g2 3ga aac ac3 aif aifc aiff alac amr ape asf au bwf caf dff dsf dts eac3 flac m4a m4b m4p m4r mka mp+ mp1 mp2
    mp3 mp4 mpc mpga mpp ofr ofs oga ogg oggflac oma opus ra rf64 shn snd spx tak tta w64 wav wave weba webm wma
    wv""".split()  # noqa: SIM905
)

# Bins, snapshots and what operating systems leave behind. Not every name with a dot: there is ".38 Special".
LITTER = """._* .AppleDouble __MACOSX .Trash* .Spotlight-V100 .TemporaryItems Backups.backupdb $RECYCLE.BIN RECYCLER
    .recycle #recycle @Recycle @eaDir .@__thumb #snapshot ~snapshot .snapshot .snapshots .snap .zfs @GMT-*
    @Recently-Snapshot lost+found .git System?Volume?Information""".split()  # noqa: SIM905
# Where sync programs keep deleted files, old versions and unfinished downloads: Syncthing, Resilio, MEGA, Dropbox,
# Google Drive, OneDrive, Synology Drive, Qsync, GoodSync, Unison, rsync, rdiff-backup, and Nextcloud's server.
SYNC_STORES = """.stversions .stfolder .syncthing.* ~syncthing~* .sync .SyncArchive .SyncTrash .debris
    .dropbox.cache .tmp.drivedownload .tmp.driveupload OneDriveTemp .SynologyWorkingDirectory @SynologyDrive
    @cloudstation @sharebin .qsync .@qsync _gsdata_ .unison .unison.* .~tmp~ .rsync-partial rdiff-backup-data
    files_trashbin files_versions""".split()  # noqa: SIM905


@dataclass
class Listing:
    files: dict[str, tuple[int, int]] = field(default_factory=dict)  # Size and modification time in nanoseconds.
    unreadable: dict[str, str] = field(default_factory=dict)  # Folders and files, with the cause.


def walk(
    roots: Iterable[str],
    exclude: Sequence[str] = (),
    *,
    elsewhere: Sequence[str] = (),
    checkpoint: Callable[[], None] = lambda: None,
) -> Listing:
    """List each file once, by its real path if that is below a root and else by the first link that leads to it.

    Links into the folders `elsewhere` are not followed. `checkpoint` is called for each folder and may raise.
    """
    walker = _Walker([*LITTER, *SYNC_STORES, *exclude], checkpoint)
    real_roots = {root: os.path.realpath(root) for root in sorted(roots)}
    for root, real in real_roots.items():
        walker.descend(root, real, Rules())
    # A link to a folder above the collection would pull in everything beside it.
    above, left_out = {folder for root in real_roots.values() for folder in upwards(root)}, set(elsewhere)
    # Folders before files, so that a file's links are weighed when all that may hold the file itself is known.
    while links := walker.folder_links or walker.file_links:
        link, rules = links.popleft()
        target = os.path.realpath(link)
        if target not in above and not enclosing(target, left_out):
            walker.follow(link, target, rules)
    for root in walker.marked.keys() & real_roots.keys():
        walker.listing.unreadable[root] = f"the file {walker.marked[root]} in it says to leave it out"
    return walker.listing


def _matcher(patterns: Iterable[str], start: str) -> Callable[[str], object]:
    """Only * and ? are special, since names are full of [brackets]."""
    wildcards = {"*": r"[^/\\]*", "?": r"[^/\\]", "/": r"[/\\]", "\\": r"[/\\]"}
    spelled = {normalize(form, pattern) for pattern in patterns for form in ("NFC", "NFD")}
    regexes = ["".join(wildcards.get(letter) or re.escape(letter) for letter in pattern) for pattern in spelled]
    return re.compile(rf"{start}(?:{'|'.join(regexes) or '(?!)'})\Z", re.IGNORECASE).match


class _Walker:
    def __init__(self, patterns: list[str], checkpoint: Callable[[], None]) -> None:
        patterns = [re.sub(r"^(\*\*?)?[/\\]|[/\\]\*{0,2}$", "", os.path.expanduser(each)) for each in patterns]
        paths = [pattern for pattern in patterns if "/" in pattern or "\\" in pattern]
        self.excludes_name = _matcher(set(patterns) - set(paths), "")
        self.excludes_path = _matcher(paths, r"(?s:.*[/\\])?") if paths else None
        self.checkpoint = checkpoint
        self.listing = Listing()
        self.folder_links: deque[tuple[str, Rules]] = deque()
        self.file_links: deque[tuple[str, Rules]] = deque()
        self.marked: dict[str, str] = {}  # Folders that are left out whole, with the marker's name.
        self.seen: dict[str, str] = {}  # The path by which each real folder, or target of a link, was reached.

    def descend(self, top: str, real_top: str, rules: Rules) -> None:
        folders = [(top, real_top, rules)]
        while folders:
            folder, real, rules = folders.pop()
            if real not in self.seen:
                self.seen[real] = folder
                self.checkpoint()
                try:
                    names, rules = self._list(folder, rules)
                    folders += [(_prefix(folder) + name, _prefix(real) + name, rules) for name in names]
                except OSError as error:
                    self.listing.unreadable[folder] = error.strerror or str(error)

    def follow(self, link: str, target: str, rules: Rules) -> None:
        try:
            status = os.stat(link)
        except OSError:  # It dangles, or points at itself.
            return
        if stat.S_ISDIR(status.st_mode):
            self.descend(link, target, rules)
        elif stat.S_ISREG(status.st_mode) and _is_music(link) and not self._is_listed(target):
            self.seen[target] = link
            self.listing.files[link] = status.st_size, status.st_mtime_ns

    def _is_listed(self, target: str) -> bool:
        folder, name = os.path.split(target)
        return target in self.seen or os.path.join(self.seen.get(folder, folder), name) in self.listing.files

    def _list(self, folder: str, rules: Rules) -> tuple[list[str], Rules]:
        """Record a folder's files and links. Returns the names of its subfolders in order, and the rules for them."""
        with os.scandir(folder) as found:
            entries = {entry.name: entry for entry in found}
        for marker in MARKERS:
            if marker in entries:
                if (patterns := read_marker(entries[marker].path)) == []:
                    self.marked[folder] = marker
                    return [], rules
                rules = rules.with_patterns(folder, patterns or [])
        if rules.by_folder:
            entries = {name: each for name, each in entries.items() if not rules.skips(each)}
        subfolders, links = [], []
        files, excludes_name, excludes_path = self.listing.files, self.excludes_name, self.excludes_path
        for name, entry in entries.items():
            path = entry.path
            if excludes_name(name) or (excludes_path and excludes_path(path)):
                continue
            try:
                if entry.is_file(follow_symlinks=False):
                    if _is_music(name):
                        status = entry.stat()
                        files[path] = status.st_size, status.st_mtime_ns
                elif entry.is_symlink() or _is_junction(entry):
                    links.append(path)
                elif entry.is_dir():
                    subfolders.append(name)
            except OSError as error:
                self.listing.unreadable[path] = error.strerror or str(error)
        # In a fixed order, so that of two links to one place the same one wins in every scan.
        for link in sorted(links):
            (self.folder_links if os.path.isdir(link) else self.file_links).append((link, rules))
        return sorted(subfolders), rules


def _prefix(folder: str) -> str:
    """Several times as fast as os.path.join."""
    return folder.rstrip(os.sep) + os.sep


def _is_music(name: str) -> bool:
    _, dot, suffix = name.rpartition(".")
    return bool(dot) and suffix.lower() in SUFFIXES


def _is_junction(entry: os.DirEntry[str]) -> bool:
    return os.name == "nt" and getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == 0xA0000003
