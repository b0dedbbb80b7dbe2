"""Telling Word the language of translated text, for its spelling checker, its direction and its formatting.

Word sorts scripts into Latin, East Asian and complex ones, and a run has a language for each group. A run that is
marked `rtl` or `cs` is complex. It takes bold, italics and size from separate properties: `bCs`, `iCs` and `szCs`.
"""

from collections import Counter
from copy import deepcopy

import regex

from mt.formats.docx.properties import ensure_property, is_on, properties_of, qualified, set_property, text_in
from mt.formats.xml import Element, first_child
from mt.text.languages import CJK_SCRIPTS, RIGHT_TO_LEFT_SCRIPTS, is_right_to_left, script_of

_EAST_ASIAN_SCRIPTS = (*CJK_SCRIPTS, "Bopo", "Hanb", "Hang", "Hira", "Hrkt", "Kana", "Kore", "Yiii")
_COMPLEX_SCRIPTS = (
    *RIGHT_TO_LEFT_SCRIPTS,
    "Beng", "Deva", "Gujr", "Guru", "Knda", "Mlym", "Orya", "Sinh", "Taml", "Telu",
    "Bali", "Bugi", "Cakm", "Cham", "Java", "Lepc", "Limb", "Mtei", "Newa", "Saur", "Sund", "Sylo",
    "Khmr", "Lana", "Laoo", "Mong", "Mymr", "Tale", "Talu", "Tavt", "Thai", "Tibt",
)  # fmt: skip
_LANGUAGE_ATTRIBUTES = {**dict.fromkeys(_EAST_ASIAN_SCRIPTS, "eastAsia"), **dict.fromkeys(_COMPLEX_SCRIPTS, "bidi")}
_COMPLEX_PROPERTIES = {"b": "bCs", "i": "iCs", "sz": "szCs"}
_RTL = r"\p{Bidi_Class=R}\p{Bidi_Class=AL}"
_RTL_LETTER = regex.compile(f"[{_RTL}]")
_LTR_WORDS = regex.compile(rf"(\p{{Bidi_Class=L}}(?:[^{_RTL}]*[\p{{Bidi_Class=L}}0-9])?)")


class LanguageSetter:
    def __init__(self, language: str, styles: Element | None) -> None:
        self._language = language
        self._attribute = _LANGUAGE_ATTRIBUTES.get(script_of(language) or "", "val")
        self._is_complex = self._attribute == "bidi"
        self._is_rtl = is_right_to_left(language)
        self._styles = styles
        switches = () if styles is None else styles.iter("{*}bidi", "{*}rtl", "{*}cs")
        self._on_in_a_style = {switch.tag for switch in switches if is_on(switch)}
        self._letters: Counter[bool] = Counter()  # translated characters, by whether their run was complex before

    def set_paragraph(self, paragraph: Element, runs: list[Element]) -> None:
        """Set the language and direction of a translated paragraph, and of the runs that contain its words."""
        self._switch(paragraph, "bidi", self._is_rtl)
        is_mixed = self._is_rtl and any(_RTL_LETTER.search(text_in(run)) for run in runs)
        for run in runs:
            self._set_run(run)
            if is_mixed:
                self._separate_ltr_words(run)

    def adapt_styles(self) -> bool:
        """Make the styles look the same in the new script as in the old one. Return whether any style changed."""
        was_complex = self._letters[True] > self._letters[False]
        if self._styles is None or not self._letters or was_complex == self._is_complex:
            return False
        changes = [_copy_formatting(properties, self._is_complex) for properties in list(self._styles.iter("{*}rPr"))]
        return any(changes)

    def _set_run(self, run: Element) -> None:
        properties = properties_of(run)
        was_complex = any(self._is_switched_on(properties, name) for name in ("rtl", "cs"))
        self._letters[was_complex] += len(text_in(run))
        if was_complex != self._is_complex:
            _copy_formatting(properties, self._is_complex)
        self._switch(run, "rtl", self._is_rtl)
        self._switch(run, "cs", self._is_complex and not self._is_rtl)
        set_property(properties, "lang", self._language, self._attribute)
        fonts = first_child(properties, "rFonts")
        if fonts is not None and self._attribute == "val":
            fonts.attrib.pop(qualified(fonts, "hint"), None)  # it would give quotation marks an East Asian font

    def _separate_ltr_words(self, run: Element) -> None:
        """Give left-to-right words their own runs, as the standard does not allow them in a run marked `rtl`."""
        for index, text in enumerate(_LTR_WORDS.split(text_in(run))):
            if text:
                piece = _copy_with_text(run, text)
                self._switch(piece, "rtl", index % 2 == 0)
                run.addprevious(piece)
        run.getparent().remove(run)

    def _is_switched_on(self, properties: Element, name: str) -> bool:
        own = first_child(properties, name)
        return qualified(properties, name) in self._on_in_a_style if own is None else is_on(own)

    def _switch(self, owner: Element, name: str, is_wanted: bool) -> None:
        """Turn a property of a run or a paragraph on or off. It is turned off only where it may be on."""
        may_be_on = qualified(owner, name) in self._on_in_a_style or owner.find(f"*/{{*}}{name}") is not None
        if is_wanted or may_be_on:
            set_property(properties_of(owner), name, str(int(is_wanted)))


def _copy_with_text(run: Element, text: str) -> Element:
    piece = run.makeelement(run.tag, nsmap=run.nsmap)
    piece.append(deepcopy(properties_of(run)))
    original = run.find("{*}t")
    piece.append(piece.makeelement(original.tag, original.attrib))
    piece[-1].text = text
    return piece


def _copy_formatting(properties: Element, to_complex: bool) -> bool:
    """Copy bold, italics and size to the properties that the new script uses. Return whether any of them changed.

    A `bCs` without a `b` is removed, because Word leaves it on Latin text that is not bold. A `b` without a `bCs`
    stays, because many programs write only `b`, whatever the script.
    """
    has_changed = False
    for latin_name, complex_name in _COMPLEX_PROPERTIES.items():
        old_name, new_name = (latin_name, complex_name) if to_complex else (complex_name, latin_name)
        old, new = first_child(properties, old_name), first_child(properties, new_name)
        if old is not None and (new is None or new.items() != old.items()):
            new = ensure_property(properties, new_name)
            new.attrib.clear()
            new.attrib.update(old.attrib)
            has_changed = True
        elif old is None and new is not None and to_complex:
            properties.remove(new)
            has_changed = True
    return has_changed
