"""Fonts, and what drawing leaves behind."""

import warnings
from pathlib import Path

import matplotlib
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib.font_manager import fontManager

from mt.plots.picture import picture


@pytest.fixture(autouse=True)
def only_matplotlibs_fonts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fontManager, "ttflist", [font for font in fontManager.ttflist if "mpl-data" in font.fname])


def install_font(family, character):
    glyphs = [".notdef", "only"]
    font = FontBuilder(1000)
    font.setupGlyphOrder(glyphs)
    font.setupCharacterMap({ord(character): "only"})
    font.setupGlyf({name: TTGlyphPen(None).glyph() for name in glyphs})
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": family, "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    path = Path(f"{family}.ttf").resolve()
    font.save(path)
    fontManager.addfont(path)


def draw(text, output="out.png"):
    with picture(Path(output)) as figure:
        return figure.text(0, 0, text)


@pytest.mark.parametrize("output", ["out.png", "out.svg", "out.pdf"])
def test_characters_without_a_font_get_one_notice_every_time(capsys, output):
    for _ in range(2):
        draw("cat 猫 ก ہ 猫", output)
        notice, _wrote = capsys.readouterr().err.splitlines()
        assert "No font was found for ہ ก 猫, so the picture shows boxes" in notice
        assert "fonts-noto-cjk" in notice


def test_a_listed_font_and_the_users_own_are_used_once_installed(capsys):
    install_font("Noto Sans CJK SC", "猫")
    install_font("One Letter", "ก")
    with matplotlib.rc_context({"font.family": "One Letter"}):
        label = draw("猫 ก")
    assert label.get_fontfamily() == ["DejaVu Sans", "Noto Sans CJK SC", "One Letter"]
    assert "Warning" not in capsys.readouterr().err


def test_matplotlibs_settings_are_left_as_they_were():
    before = matplotlib.rcParams.copy()
    draw("猫")
    assert matplotlib.rcParams.copy() == before


def test_other_warnings_are_passed_on():
    with pytest.warns(UserWarning, match="something else"), picture(Path("out.png")):
        warnings.warn("something else", stacklevel=1)
