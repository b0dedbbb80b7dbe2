"""An app's texts in JSON: i18next and other libraries that nest strings under keys, ARB, and browser extensions."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from mt.errors import MtError
from mt.files import limits
from mt.files.text import decode_document
from mt.formats.apps.keyed import Form, Messages, Plural
from mt.formats.passages import Edit, Mark, Passage, line_finder
from mt.formats.plurals import CATEGORIES, plural_categories
from mt.formats.reading import ReadOptions
from mt.text.characters import SURROGATE
from mt.text.languages import language_tag
from mt.text.segment import SpanKind

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|\"[^\n]*+|(?P<comment>//[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z))")
_TOKEN = re.compile(rf"(?P<string>{_STRING})(?P<colon>\s*+:)?|[\[\]{{}},]|\"[^\n]*+")
_METADATA = re.compile(r"@|\$(?:schema|id|ref|comment)\Z|_{1,2}comment|_.+\.comment\Z|//")
_TEXT_KEYS = ("message", "defaultMessage")
_KEYS_BESIDE_A_TEXT = {*_TEXT_KEYS, "description", "placeholders", "id", "example", "meaning", "comment"}
_PLURAL_KEY = re.compile(rf"(?P<stem>.*?(?P<ordinal>_ordinal)?_)(?P<category>{'|'.join(CATEGORIES)})", re.DOTALL)
# i18next writes `{{count}}`. The other placeholders come from libraries that name their keys as i18next does.
_COUNT = re.compile(r"(?i)\{[\s-]*+(?:\w*count|n|num|number)\s*+[,}]|%(?:\d\$)?d")
# A file in any language may have these: i18next always uses `zero`, and translated files keep the source's `one`.
_CATEGORIES_OF_ANY_FILE = ("zero", "one")
_SHORTEST_STEM = 3
_LONGEST_ENDING = 4  # letters that a plural adds to the singular without its last letter, as in "chil-dren"
_WORD = re.compile(rf"[^\W\d]{{{_SHORTEST_STEM},}}")
_LINK = re.compile(r"@(?:\.\w+)?:(?:\([\w.-]+\)|[\w-]+(?:\.[\w-]+)*)", re.ASCII)  # from one Vue message to another
_LOCALE_KEY = "@@locale"

Path = tuple[str | int, ...]


class _String(NamedTuple):
    """A string value, with its path from the root."""

    path: Path
    key: slice  # like `value`, a range of the file that includes the quotes
    value: slice


def read_json_messages(content: bytes, name: str, options: ReadOptions) -> Messages:
    text = decode_document(content, name, options.encoding)
    uncommented = _STRING_OR_COMMENT.sub(_without_comment, text)
    _check_depth(uncommented, name)
    has_message_objects = _has_message_objects(_parse(uncommented, name))
    has_escapes_only = text.isascii() and re.search(r"\\u(?!00[0-7])", text) is not None
    escape = partial(_escape, as_ascii=has_escapes_only)
    language = language_tag(options.direction.target)
    messages = Messages(text)
    texts = []
    for string in _strings(uncommented):
        start, end = string.value.start + 1, string.value.stop - 1
        if string.path == (_LOCALE_KEY,) and language:
            messages.edits.append(Edit(start, end, [language.replace("-", "_")]))
        elif _is_text(string.path, has_message_objects):
            links = [Mark(*link.span(), SpanKind.WORD) for link in _LINK.finditer(text, start, end)]
            passage = Passage(text, start, end, links, _id(string.path), _unescape, escape)
            if SURROGATE.search(passage.source.text):
                raise MtError(f"{name}, line {line_finder(text)(start)}: half of a \\u escape is missing. Repair it.")
            texts.append((string, passage))
    _add_strings(messages, texts, options.direction.source)
    return messages


def _without_comment(found: re.Match[str]) -> str:
    return re.sub(r"[^\r\n]", " ", found[0]) if found["comment"] else found[0]


def _check_depth(text: str, name: str) -> None:
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > limits.NESTING:
            raise limits.nested_too_deeply(name, line_finder(text)(token.start()))


def _parse(text: str, name: str) -> object:
    try:
        return json.loads(text, parse_int=str)  # Python refuses a very long number
    except json.JSONDecodeError as error:
        line = line_finder(text)(error.pos)
        cause = error.msg.removesuffix(" at")
        raise MtError(f"{name}, line {line}: not valid JSON ({cause}). Repair that line or the one before.") from None


def _strings(text: str) -> Iterator[_String]:
    """Yield the string values of JSON that is known to be valid."""
    path: list[str | int] = []
    key = slice(0, 0)
    for token in _TOKEN.finditer(text):
        if token["colon"]:
            path[-1] = json.loads(token["string"])
            key = slice(*token.span("string"))
        elif token["string"]:
            yield _String(tuple(path), key, slice(*token.span()))
        elif token[0] in "[{":
            path.append(0 if token[0] == "[" else "")
        elif token[0] in "]}":
            path.pop()
        elif isinstance(path[-1], int):
            path[-1] += 1


def _is_text(path: Path, has_message_objects: bool) -> bool:
    if any(isinstance(key, str) and _METADATA.match(key) for key in path):
        return False
    return not has_message_objects or (len(path) > 1 and path[1] in _TEXT_KEYS)


def _has_message_objects(root: object) -> bool:
    """Tell whether each entry is an object with a `message`. A `description` is then a note for translators."""
    if not isinstance(root, dict):
        return False
    for key, entry in root.items():
        keys = entry.keys() if isinstance(entry, dict) else set()
        if not _METADATA.match(key) and (keys.isdisjoint(_TEXT_KEYS) or not keys <= _KEYS_BESIDE_A_TEXT):
            return False
    return True


def _add_strings(messages: Messages, strings: list[tuple[_String, Passage]], language: str) -> None:
    """Add each string as a single text, or as a form of an i18next plural, such as `files_one` and `files_other`."""
    groups: dict[Path, dict[str, Form]] = {}
    for (path, key, value), passage in strings:
        plural = _PLURAL_KEY.fullmatch(path[-1]) if path and isinstance(path[-1], str) else None
        if plural is None or not messages.text.endswith(plural["category"], 0, key.stop - 1):
            messages.singles.append(passage)
            continue
        name = slice(key.stop - 1 - len(plural["category"]), key.stop - 1)
        forms = groups.setdefault((*path[:-1], plural["stem"]), {})
        forms[plural["category"]] = Form(key.start, value.stop, name, passage)
    for stem, forms in groups.items():
        is_ordinal = _id(stem).endswith("_ordinal_")
        if _is_plural({category: form.passage.source.text for category, form in forms.items()}, language, is_ordinal):
            messages.plurals.append(Plural(forms, _id(stem).__add__, ",", is_ordinal, keeps_every_form=True))
        else:
            messages.singles += [form.passage for form in forms.values()]


def _is_plural(texts: dict[str, str], language: str, is_ordinal: bool) -> bool:
    """Tell whether the texts, given by category, are the forms of one plural.

    The keys alone do not show it: `step_one`, `step_two` and `step_other` are three messages.
    """
    categories = list(plural_categories(language, ordinal=is_ordinal) or CATEGORIES)
    if "other" not in texts or not texts.keys() <= {*categories, *_CATEGORIES_OF_ANY_FILE}:
        return False
    if len(texts) == 1 and len(categories) > 1:  # only a language such as Japanese needs no second form
        return False
    return is_ordinal or bool(_COUNT.search(texts["other"])) or _inflects_a_word(texts.get("one", ""), texts["other"])


def _inflects_a_word(singular: str, plural: str) -> bool:
    """Tell whether a word of the singular has another ending in the plural, as "entry" has in "entries"."""
    singulars, plurals = set(_WORD.findall(singular)), set(_WORD.findall(plural))
    stems = {word[:_SHORTEST_STEM] + word[_SHORTEST_STEM:-1] for word in singulars - plurals}
    prefixes = {word[: len(word) - cut] for word in plurals - singulars for cut in range(_LONGEST_ENDING + 1)}
    return not stems.isdisjoint(prefixes)


def _id(path: Path) -> str:
    return ".".join(map(str, path)).encode(errors="replace").decode()


def _unescape(written: str) -> str:
    return json.loads(f'"{written}"')


def _escape(text: str, as_ascii: bool) -> str:
    return json.dumps(text, ensure_ascii=as_ascii)[1:-1]
