"""What all plots share: the style, the fonts and saving."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from mt.console import say, warn
from mt.errors import MtError
from mt.files.outputs import check_outputs, write_output
from mt.files.paths import is_stdout, plain_suffix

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

# matplotlib draws each character in the first of these that has it.
NOTO_SCRIPTS = (
    "CJK SC, CJK JP, Arabic, Hebrew, Thaana, Syriac, Devanagari, Bengali, Gurmukhi, Gujarati, Oriya, Tamil, Telugu, "
    "Kannada, Malayalam, Sinhala, Thai, Lao, Khmer, Myanmar, Mongolian, Ethiopic, Cherokee, Symbols, Symbols2"
)
FONT_FAMILIES = [
    "DejaVu Sans",  # comes with matplotlib, and has Latin, Greek, Cyrillic, Hebrew and most of Arabic
    "Noto Sans",
    *(f"Noto Sans {script}" for script in NOTO_SCRIPTS.split(", ")),
    "Noto Serif Tibetan",
    "Symbola",
    "Arial Unicode MS",  # macOS
    "Microsoft YaHei",  # Windows, as are the rest
    "Malgun Gothic",
    "Nirmala UI",
    "Leelawadee UI",
]
MISSING_GLYPH = re.compile(r"Glyph (\d+) .* missing from")  # matplotlib's warning, with the character's number
MISSING_SHOWN = 8  # characters; enough to recognise their script


def check_picture(output: Path, inputs: Iterable[Path]) -> None:
    if _format_of(output) not in FORMATS:
        raise MtError(f"{output} is not the name of a picture. End it in .png, .svg, .pdf or .jpg.")
    check_outputs([output], inputs)


@contextmanager
def picture(output: Path, size: tuple[float, float] | None = None) -> Iterator[Figure]:
    """Yield a figure, and save it when the block ends.

    With a size in inches, matplotlib does the layout. Without a size, the caller places each part.
    """
    style = STYLE | {"font.family": _installed_families()}
    content = io.BytesIO()
    with matplotlib.style.context(["default", style]), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", MISSING_GLYPH.pattern)
        figure = Figure(figsize=size, dpi=DPI, layout="constrained" if size else None)
        yield figure
        figure.savefig(content, format=_format_of(output), bbox_inches="tight")
    _report_warnings(caught)
    write_output(output, content.getvalue())
    say(f"Wrote {output}")


def _format_of(output: Path) -> str:
    suffix = plain_suffix(output.name).removeprefix(".")
    return "png" if not suffix and is_stdout(output) else suffix


def _installed_families() -> list[str]:
    """Return the font families that are installed: ours first, and then those of the user's matplotlibrc.

    matplotlib would log each missing family again for every label.
    """
    installed = set(fontManager.get_font_names())
    wanted = [*FONT_FAMILIES, *matplotlib.rcParams["font.family"]]
    return [family for family in wanted if family in installed]


def _report_warnings(caught: Sequence[warnings.WarningMessage]) -> None:
    """Turn matplotlib's warning for each missing character into one notice, and pass on the other warnings."""
    missing = set()
    for warning in caught:
        glyph = MISSING_GLYPH.match(str(warning.message))
        if glyph:
            missing.add(chr(int(glyph[1])))
        else:
            warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
    if not missing:
        return
    shown = " ".join(sorted(missing)[:MISSING_SHOWN])
    font_lists = Path(matplotlib.get_cachedir(), "fontlist-*.json")
    warn(
        f"No font was found for {shown}, so the picture shows boxes. Install Noto Sans for that script "
        "(fonts-noto-cjk or fonts-noto-core on Debian and Ubuntu), or name a font as font.family in your matplotlibrc. "
        f"Then delete {font_lists}, so that matplotlib looks for new fonts."
    )
