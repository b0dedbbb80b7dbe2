"""Where a command's report for people goes."""

import sys
from pathlib import Path

from mt.files.paths import is_stdout


def print_report(text: str, *outputs: Path | None) -> None:
    """To stdout, unless one of the command's outputs has taken that."""
    is_taken = any(is_stdout(output) for output in outputs if output)
    print(text, file=sys.stderr if is_taken else sys.stdout)
