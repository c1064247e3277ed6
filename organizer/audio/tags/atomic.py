"""Replace a file by a finished copy in one step, so that it is at every moment wholly old or wholly new."""

import ctypes
import errno
import hashlib
import os
import secrets
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

from organizer.audio.tags.errors import FileChanged, HardLinked, ReadOnly, TagError

_SECOND = 10**9
# How a file system says that it lacks a call, or that the call is not for this user.
_REFUSALS = {errno.EPERM, errno.EACCES, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL, errno.ENOTTY}


def temporary_beside(target: str) -> str:
    """A name that neither players nor our own scan take for music.

    Samba marks a name that starts with a dot as hidden, and the mark would stay on the file after the rename.
    """
    return os.path.join(os.path.dirname(target), f"~organizer-{secrets.token_hex(8)}.tmp")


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
    target: str, status: os.stat_result, temporary: str, fill: Callable[[BinaryIO], None], *, keep_mtime: bool
) -> None:
    """Have `fill` write `temporary`, and put that on the disk with the owner, mode and attributes of `target`."""
    if sys.platform == "win32":
        # Only the system's own copy takes along attributes and alternate data streams.
        if not ctypes.windll.kernel32.CopyFileW(target, temporary, True):
            raise ctypes.WinError()
    else:
        os.close(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, status.st_mode & 0o777 | 0o600))
    _copy_ownership(status, temporary)
    with open(temporary, "r+b") as file:
        fill(file)
        file.truncate()
        file.flush()
        _copy_attributes(target, temporary)
        sync_file(file.fileno())
    # Servers that compare whole seconds must see a change too. A share may set the time once more on closing.
    mtime = status.st_mtime_ns if keep_mtime else max(time.time_ns(), (status.st_mtime_ns // _SECOND + 1) * _SECOND)
    # On a share mounted without uid=, every file is root's, and only an owner may choose the time. It then is now.
    _unless_refused(os.utime, temporary, ns=(status.st_atime_ns, mtime))


def sync_file(descriptor: int) -> None:
    """Make what was written outlast a power cut. On macOS, fsync leaves it in the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        if _unless_refused(fcntl.fcntl, descriptor, fcntl.F_FULLFSYNC):
            return
    _unless_refused(os.fsync, descriptor)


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
            sync_file(descriptor)
        finally:
            os.close(descriptor)


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _unless_refused(call: Callable[..., object], *arguments: object, **options: object) -> bool:
    """Whether the call was made. Trouble with the disk is still raised."""
    try:
        call(*arguments, **options)
    except OSError as error:
        if error.errno not in _REFUSALS:
            raise
        return False
    return True


def _copy_ownership(status: os.stat_result, temporary: str) -> None:
    # Only what differs is set, since FAT and many shares refuse these calls outright.
    made = os.stat(temporary)
    if sys.platform != "win32" and (made.st_uid, made.st_gid) != (status.st_uid, status.st_gid):
        try:
            os.chown(temporary, status.st_uid, status.st_gid)
        except PermissionError:
            raise TagError("belongs to another user or group, which a copy made by you would lose") from None
    if made.st_mode != status.st_mode:
        os.chmod(temporary, stat.S_IMODE(status.st_mode))


def _copy_attributes(target: str, temporary: str) -> None:
    if sys.platform == "linux":
        # Access control lists are among these, and the copy may have inherited one from its folder.
        wanted, present = _attribute_names(target), _attribute_names(temporary)
        for name in wanted | present:
            # Samba's NTACL and SELinux's label are the system's to set. It gives the copy those of its folder.
            if name.startswith("security."):
                _unless_refused(_copy_attribute, target, temporary, name, name in wanted, name in present)
            else:
                _copy_attribute(target, temporary, name, name in wanted, name in present)
    elif sys.platform == "darwin":
        acl_and_attributes = 1 | 4
        system = ctypes.CDLL(None, use_errno=True)
        if system.copyfile(os.fsencode(target), os.fsencode(temporary), None, acl_and_attributes):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _copy_attribute(target: str, temporary: str, name: str, wanted: bool, present: bool) -> None:
    if not wanted:
        os.removexattr(temporary, name)
    elif (value := os.getxattr(target, name)) != (present and os.getxattr(temporary, name)):
        os.setxattr(temporary, name, value)


def _attribute_names(path: str) -> set[str]:
    names: set[str] = set()
    _unless_refused(lambda: names.update(os.listxattr(path)))
    return names
