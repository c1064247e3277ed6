"""Replace a file by a finished copy in one step, so that it is at every moment wholly old or wholly new."""

import ctypes
import errno
import hashlib
import os
import secrets
import stat
import sys
import time
from collections.abc import Iterable
from contextlib import suppress

from organizer.audio.tags.errors import FileChanged, HardLinked, ReadOnly, TagError

_SECOND = 10**9


def temporary_beside(target: str) -> str:
    """A name that neither players nor our own scan take for music."""
    return os.path.join(os.path.dirname(target), f".organizer-{secrets.token_hex(8)}.tmp")


def digest_of(blocks: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block)
    return digest.digest()


def file_digest(path: str) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def check_replaceable(target: str, status: os.stat_result, *, break_links: bool) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise TagError("not an ordinary file")
    # A rename would get round the file's own permissions, and so would running as root.
    if not status.st_mode & 0o222 or not os.access(target, os.W_OK):
        raise ReadOnly("read-only")
    if not os.access(os.path.dirname(target), os.W_OK):
        raise ReadOnly("in a read-only folder")
    if status.st_nlink > 1 and not break_links:
        raise HardLinked("has other hard links")


def write_copy(
    target: str, status: os.stat_result, temporary: str, blocks: Iterable[bytes], *, keep_mtime: bool
) -> None:
    """Write the blocks to the disk as `temporary`, with the owner, mode and extended attributes of `target`."""
    if sys.platform == "win32":
        # Only the system's own copy takes along attributes and alternate data streams.
        if not ctypes.windll.kernel32.CopyFileW(target, temporary, True):
            raise ctypes.WinError()
    else:
        os.close(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    with open(temporary, "r+b") as file:
        file.writelines(blocks)
        file.truncate()
        file.flush()
        _copy_ownership(target, status, temporary)
        # Servers that compare whole seconds must see a change too.
        mtime = status.st_mtime_ns if keep_mtime else max(time.time_ns(), (status.st_mtime_ns // _SECOND + 1) * _SECOND)
        os.utime(temporary, ns=(status.st_atime_ns, mtime))
        os.fsync(file.fileno())


def swap_in(target: str, status: os.stat_result, temporary: str) -> None:
    """Put the copy in place, unless another program has touched the file since `status` was taken."""
    if _version(os.stat(target)) != _version(status):
        raise FileChanged("changed while it was being written")
    os.replace(temporary, target)


def sync_folder(folder: str) -> None:
    """Make a rename outlast a power cut. Windows and some network file systems have no such call."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _copy_ownership(target: str, status: os.stat_result, temporary: str) -> None:
    # Only what differs is set, since FAT and many shares refuse these calls outright.
    made = os.stat(temporary)
    if sys.platform != "win32" and (made.st_uid, made.st_gid) != (status.st_uid, status.st_gid):
        try:
            os.chown(temporary, status.st_uid, status.st_gid)
        except PermissionError:
            raise TagError("belongs to another user or group, which a copy made by you would lose") from None
    if made.st_mode != status.st_mode:
        os.chmod(temporary, stat.S_IMODE(status.st_mode))

    if sys.platform == "linux":
        # Access control lists are among these, and the copy may have inherited one from its folder.
        wanted, present = _attributes(target), _attributes(temporary)
        for name in present.keys() - wanted.keys():
            os.removexattr(temporary, name)
        for name, value in wanted.items() - present.items():
            os.setxattr(temporary, name, value)
    elif sys.platform == "darwin":
        acl_and_attributes = 1 | 4
        system = ctypes.CDLL(None, use_errno=True)
        if system.copyfile(os.fsencode(target), os.fsencode(temporary), None, acl_and_attributes):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _attributes(path: str) -> dict[str, bytes]:
    try:
        names = os.listxattr(path)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return {}
    return {name: os.getxattr(path, name) for name in names}
