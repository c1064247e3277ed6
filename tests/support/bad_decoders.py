"""Stand-ins for `examine.listen` that misbehave on files with telling names. Workers import this module."""

import errno
import os
import time

from organizer.analysis.examine import listen as real_listen


def listen(path, kind, settings):
    name = os.path.basename(path)
    if name.startswith("hang"):
        time.sleep(600)
    if name.startswith("crash"):
        os._exit(139)
    if name.startswith("flaky"):
        raise OSError(errno.EIO, "Input/output error")
    if name.startswith("bug"):
        raise KeyError("oops")
    if name.startswith("growing"):
        with open(path, "ab") as file:
            file.write(b"more")
    print("A library's chatter on standard output.")
    return real_listen(path, kind, settings)
