"""Settings for the whole process. Only the `mt` command makes them, so that `import mt` does not affect a program."""

import atexit
import ctypes
import gc
import io
import os
import platform
import signal
import sys

# From glibc's malloc.h.
M_TRIM_THRESHOLD = -1
M_MMAP_MAX = -4
M_ARENA_MAX = -8
LARGEST_THRESHOLD = 2**31 - 1

OBJECTS_BETWEEN_COLLECTIONS = 20_000  # Python's own number is 700.


def tune_allocator() -> None:
    """Make glibc keep freed memory.

    By default it returns each large tensor's memory to the system, which causes page faults in the next step.
    """
    is_tuned_by_user = "MALLOC_MMAP_MAX_" in os.environ or "MALLOC_TRIM_THRESHOLD_" in os.environ
    if platform.system() != "Linux" or is_tuned_by_user:
        return
    libc = ctypes.CDLL(None)
    if hasattr(libc, "mallopt"):
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, LARGEST_THRESHOLD)
        libc.mallopt(M_ARENA_MAX, 1)  # The arenas of further threads would still give their memory back.


def tune_collector() -> None:
    """Collect garbage less often, and not at exit. By default, that is a quarter of a short command's time."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def exit_on_sigterm() -> None:
    """Make `kill` end the program as Ctrl-C does, so that it removes its temporary files."""
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))


def write_utf8() -> None:
    """Make stdout and stderr use UTF-8, whatever the locale says."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
