import os
import sys
import unicodedata

import pytest

from organizer.library.scan import spread
from organizer.library.scan.walk import walk
from organizer.settings import Settings

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX file types")


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def found(root, exclude=(), **options):
    return sorted(
        os.path.relpath(path, root).replace(os.sep, "/") for path in walk([str(root)], exclude, **options).files
    )


def test_litter_is_skipped_and_letter_case_is_irrelevant(tmp_path):
    music = ["...And Justice/01.flac", ".38 Special/a.Ogg", "LOUD.MP3"]
    folders = ["@eaDir", "#recycle", "$Recycle.Bin", ".Trash-1000", ".snapshot", "#snapshot", ".zfs", "__MACOSX"]
    touch(tmp_path, *music, "._song.mp3", "cover.jpg", "mp3", "a.cue", ".organizer-1f.tmp")
    touch(tmp_path, *(f"x/{folder}/a.mp3" for folder in folders))
    assert found(tmp_path) == music


def test_the_bins_and_version_stores_of_sync_programs_are_skipped(tmp_path):
    stores = [".debris/2024-01-01", ".stversions", ".sync/Archive", ".dropbox.cache", ".SynologyWorkingDirectory"]
    touch(tmp_path, "Debris/a.mp3", "Sync/a.mp3", *(f"x/{store}/a.mp3" for store in stores))
    assert found(tmp_path) == ["Debris/a.mp3", "Sync/a.mp3"]


@pytest.mark.parametrize(("marker", "text"), [(".nomedia", "x"), (".ndignore", ""), (".ndignore", "# No.\r\n \n")])
def test_a_marker_leaves_out_its_folder_and_all_below(tmp_path, marker, text):
    touch(tmp_path, "a.mp3", "out/b.mp3", "out/deep/c.mp3")
    (tmp_path / "out" / marker).write_text(text)
    assert found(tmp_path) == ["a.mp3"]
    assert walk([str(tmp_path)]).unreadable == {}
    assert marker in walk([str(tmp_path / "out")]).unreadable[str(tmp_path / "out")]


def test_an_ndignore_with_patterns_leaves_out_only_those(tmp_path):
    kept = ["a.wav", "m/a.mp3", "m/keep.wav", "m/x/Live.mp3", "m/x/top.mp3", "m/y/mine.wav"]
    touch(tmp_path, *kept, "m/a.wav", "m/x/b.wav", "m/top.mp3", "m/x/Live/a.mp3", "m/De\u0301mos/a.mp3", "m/y/c.wav")
    (tmp_path / "m/.ndignore").write_text("*.wav\r\n!keep.wav\n/top.mp3\nLive*/\n!\nDémos\n", encoding="utf-8-sig")
    (tmp_path / "m/y/.ndignore").write_text("!mine.wav")
    assert found(tmp_path) == kept


def test_podcasts_audiobooks_and_sample_packs_are_left_out_by_default(tmp_path):
    touch(tmp_path, "podcasts/a.mp3", "x/Audiobooks/a.mp3", "Sample Packs/kick.wav", "a.M4B", "Podcasts Live/a.mp3")
    assert found(tmp_path, Settings().scan.exclude) == ["Podcasts Live/a.mp3"]


@pytest.mark.parametrize(
    "pattern", ["Démos [[]", "démos [1]", "Démos*", "*/Démos [1]/*", "**/Démos [1]/**", "A/Démos [1]/", "a\\D*", "{}/A"]
)
def test_exclude_patterns_as_people_write_them(tmp_path, pattern):
    inside = unicodedata.normalize("NFD", "A/Démos [1]/a.mp3")
    touch(tmp_path, inside, "b.mp3")
    kept = [inside, "b.mp3"] if pattern == "Démos [[]" else ["b.mp3"]
    assert found(tmp_path, [pattern.format(tmp_path)]) == kept


@posix
def test_loops_dangling_links_and_fifos(tmp_path):
    root = tmp_path / "music"
    touch(tmp_path, "music/album/a.mp3", "beside/private.mp3")
    os.mkfifo(root / "pipe.mp3")
    for link, target in [("album/loop", root), ("up", tmp_path), ("gone.mp3", "nowhere"), ("self.mp3", "self.mp3")]:
        (root / link).symlink_to(target)
    (root / "to-pipe.mp3").symlink_to("pipe.mp3")
    assert found(root) == ["album/a.mp3"]


@posix
def test_links_are_followed_and_each_file_is_listed_once(tmp_path):
    root = tmp_path / "music"
    touch(tmp_path, "music/z/a.mp3", "other/b.mp3", "loose/c.mp3", "known/d.mp3")
    links = {
        "a": "z",
        "a.mp3": "z/a.mp3",
        "o1": "../other",
        "o2": "../other",
        "c.mp3": "../loose/c.mp3",
        "k": "../known",
    }
    for link, target in (links | {"b.mp3": "../other/b.mp3", "p.mp3": "../other/b.mp3"}).items():
        (root / link).symlink_to(target)
    assert found(root, elsewhere=[str(tmp_path / "known")]) == ["c.mp3", "o1/b.mp3", "z/a.mp3"]


def test_an_unreadable_folder_is_reported_and_the_rest_is_found(tmp_path, monkeypatch):
    touch(tmp_path, "locked/a.mp3", "open/b.mp3")
    scandir = os.scandir

    def refuse(folder):
        if folder.endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refuse)
    listing = walk([str(tmp_path)])
    assert list(listing.files) == [str(tmp_path / "open" / "b.mp3")]
    assert listing.unreadable == {str(tmp_path / "locked"): "Permission denied"}


def test_the_order_of_a_scan_reaches_every_folder_first():
    paths = [os.path.join(f"album{album}", f"{n}.mp3") for album in range(20) for n in range(3 + album)]
    order = spread(paths)
    assert sorted(order) == sorted(paths)
    assert len({os.path.dirname(path) for path in order[:20]}) == 20
