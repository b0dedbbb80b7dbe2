"""Compressed files: what their names mean."""

COMPRESSIONS = ("gz", "bz2", "xz", "zst")  # each is both a suffix and xopen's name for the format


def compression_of(name: str) -> str | None:
    for compression in COMPRESSIONS:
        if name.lower().endswith(f".{compression}"):
            return compression
    return None


def plain_name(name: str) -> str:
    """`train.de` for `train.de.gz`."""
    if compression_of(name):
        return name.rpartition(".")[0]
    return name
