"""Process-wide settings. The `mt` command makes them; `import mt` leaves the host program alone."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def tune_allocator() -> None:
    """Make glibc keep freed memory. By default it hands each large tensor back, and faults it in again next step."""
    if platform.system() != "Linux" or {"MALLOC_MMAP_MAX_", "MALLOC_TRIM_THRESHOLD_"} & os.environ.keys():
        return
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
