"""The `organizer` command. Each module here is one command, and imports what is heavy inside its function."""

import gc
import logging
import os
import sys
import threading
from _thread import interrupt_main


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that arrives during a finaliser, and would print a traceback and carry on."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.01, interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)


def main() -> None:
    sys.unraisablehook = _repeat_lost_interrupt
    # SQLAlchemy's pool passes a Ctrl-C on, but logs its traceback first.
    logging.getLogger("sqlalchemy.pool").addHandler(logging.NullHandler())
    # Idle BLAS threads would spin, on the cores that the scan's workers need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # Imports and long lists make many objects and no garbage; the default would search through them again and again.
    gc.set_threshold(100_000)
    from organizer.cli.app import main as run

    try:
        run()
    finally:
        gc.freeze()  # Nor is one last search at exit of any use.
