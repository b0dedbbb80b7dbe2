"""What all plots share: the style, the fonts and saving."""

import io
import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from mt.console import say
from mt.errors import MtError
from mt.files.writing import check_output, write_atomic
from mt.plots.fonts import families_for

FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")
DPI = 130
STYLE = {
    "text.parse_math": False,  # a user's "$5 and $6" is not a formula
    "font.size": 9,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}


def check_picture(output: Path) -> None:
    if output.suffix[1:].lower() not in FORMATS:
        raise MtError(f"{output} is not the name of a picture. End it in .png, .svg, .pdf or .jpg.")
    check_output(output)


@contextmanager
def picture(output: Path, size: tuple[float, float] | None = None, texts: Iterable[str] = ()) -> Iterator[Figure]:
    """A figure that is saved when the block ends. `texts` is what it shows of the user's.

    With a size in inches, matplotlib lays it out. Without, the caller places each part.
    """
    # matplotlib would report each missing glyph and font weight, where `families_for` says one useful thing.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        matplotlib.rcParams["font.family"] = families_for("".join(texts))
        figure = Figure(figsize=size, dpi=DPI, layout="constrained" if size else None)
        yield figure
        content = io.BytesIO()
        figure.savefig(content, format=output.suffix[1:].lower(), bbox_inches="tight")
    write_atomic(output, content.getvalue())
    say(f"Wrote {output}")
