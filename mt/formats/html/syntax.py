"""The syntax of HTML: its tokens, the kinds of its elements, and the attributes that people read."""

import re
from html.parser import HTMLParser

from mt.formats.tags import Attribute, value_of

NOT_PROSE = frozenset("code kbd math pre rp rt samp script style svg textarea tt var xmp".split())  # noqa: SIM905
_VOID = frozenset("area base br col embed frame hr img input link meta param source track wbr".split())  # noqa: SIM905
_BLOCKS = frozenset(
    """address article aside audio base blockquote body button canvas caption center col colgroup datalist dd details
    dialog dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr
    html iframe input label legend li link main menu meta nav noframes noscript object ol optgroup option p pre script
    search section select source style summary table tbody td template textarea tfoot th thead title tr track ul video
    xmp""".split()  # noqa: SIM905 (a list would take a line for each)
)
_INSIDE_A_PARAGRAPH = ("audio", "button", "canvas", "iframe", "input", "label", "script", "select", "textarea", "video")
_CELLS = ("td", "th")
# For a start tag, the open elements that it ends.
_ENDED_BY = {
    **dict.fromkeys(("dd", "dt"), ("dd", "dt")),
    **dict.fromkeys(_CELLS, _CELLS),
    **dict.fromkeys(("rp", "rt"), ("rp", "rt")),
    **dict.fromkeys(("tbody", "tfoot"), ("tbody", "thead", "tr", *_CELLS)),
    "tr": ("tr", *_CELLS),
    "li": ("li",),
    "option": ("option",),
    "optgroup": ("option", "optgroup"),
    "body": ("head",),
}
_SHOWN_ATTRIBUTES = ("alt", "title", "placeholder", "label", "aria-label", "aria-description", "aria-placeholder")
_SHOWN_META = re.compile(r"(?i)description|keywords|(?:og|twitter):(?:title|description|image:alt)")


class Tokenizer(HTMLParser):
    """Lists the tags, comments and texts. Only the standard library's parser tells where each of them is."""

    def __init__(self) -> None:
        super().__init__()
        self.tokens: list[tuple[tuple[int, int], str, str]] = []
        """For each token: its line and column, its kind, and the name of a tag."""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.tokens.append((self.getpos(), "empty" if tag in _VOID else "start", tag))

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self.tokens.append((self.getpos(), "empty", tag))

    def handle_endtag(self, tag: str) -> None:
        self.tokens.append((self.getpos(), "end", tag))

    def handle_data(self, data: str) -> None:
        self.tokens.append((self.getpos(), "text", ""))

    def handle_comment(self, data: str) -> None:
        self.tokens.append((self.getpos(), "comment", ""))

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def is_block(name: str) -> bool:
    """Tell whether an element ends the sentence before it. A custom element, whose name has a hyphen, does so too."""
    return name in _BLOCKS or "-" in name


def elements_ended_by(name: str) -> tuple[str, ...]:
    """Return the names of the open elements that a start tag ends, as `<li>` ends an earlier `<li>`."""
    ended = _ENDED_BY.get(name, ())
    ends_paragraph = name in _BLOCKS and name not in _INSIDE_A_PARAGRAPH
    return (*ended, "p") if ends_paragraph else ended


def shown_attributes(tag_name: str, attributes: dict[str, Attribute]) -> list[str]:
    """Return the names of the attributes whose values people read."""
    names = list(_SHOWN_ATTRIBUTES)
    if tag_name == "input" and _value_is_only_shown(attributes):
        names.append("value")
    if tag_name == "meta" and _SHOWN_META.fullmatch(value_of(attributes, "name") or value_of(attributes, "property")):
        names.append("content")
    return [name for name in names if name in attributes]


def _value_is_only_shown(attributes: dict[str, Attribute]) -> bool:
    """Tell whether an input's value is only a button's text. A form sends the value of a named submit button."""
    kind = value_of(attributes, "type").lower()
    return kind in ("button", "reset") or (kind == "submit" and not value_of(attributes, "name"))
