"""The marker of the key that chooses a menu item, as in `_Open`, `E_xit` and `&Open`. A model must not see it."""

import regex

from mt.text.spans import cover_spans

_MARKER = regex.compile(r"(?<=^|\s|\b\p{Lu}[\p{Ll}-]*)_(?=\p{L})|(?<=^|\s|\b\p{Lu}\p{Ll}*)&(?=\p{Ll}|\p{Lu}\p{Ll})")
_LONGEST_LABEL = 10  # words. A longer text is a message, where the sign means something else.
_NOT_IN_DIRECTIVE = r"(?<![%$])"
_LABEL_ENDING = ".…:： \n"


def without_menu_key(label: str) -> str:
    position = _marker_position(label)
    if position is None:
        return label
    return label[:position] + label[position + 1 :]


def restore_menu_key(label: str, translation: str) -> str:
    """Mark the label's key in its translation, or else the first letter."""
    position = _marker_position(label)
    if position is None:
        return translation
    marker = label[position]
    key = label[position + 1]
    prose = cover_spans(translation)
    letter = regex.search(f"(?i){_NOT_IN_DIRECTIVE}{key}", prose)
    if not letter:
        letter = regex.search(_NOT_IN_DIRECTIVE + r"[\p{Lu}\p{Ll}]", prose)
    if letter:
        return translation[: letter.start()] + marker + translation[letter.start() :]
    # A script whose letters have no keys gets the key in brackets, as in 開く(_O).
    end = len(translation.rstrip(_LABEL_ENDING))
    return f"{translation[:end]}({marker}{key.upper()}){translation[end:]}"


def _marker_position(label: str) -> int | None:
    prose = cover_spans(label)
    found = _MARKER.search(prose)
    if not found or prose.count(found[0]) > 1 or len(label.split()) > _LONGEST_LABEL:
        return None
    return found.start()
