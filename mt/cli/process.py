"""Settings for the whole process. Only the `mt` command makes them, so that `import mt` does not affect a program."""

import ctypes
import io
import os
import platform
import signal
import sys

# From glibc's malloc.h.
M_TRIM_THRESHOLD = -1
M_MMAP_MAX = -4
LARGEST_THRESHOLD = 2**31 - 1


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


def exit_on_sigterm() -> None:
    """Make `kill` end the program as Ctrl-C does, so that it removes its temporary files."""
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))


def write_utf8() -> None:
    """Make stdout and stderr use UTF-8, whatever the locale says."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
