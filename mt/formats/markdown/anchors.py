"""Links to headings. A heading's anchor is made from its words, so a translated heading must be given its old one."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import unquote

import regex

from mt.formats.markdown.inline import Environment, parser

_LONGEST_ADDRESS = 300  # characters before the #. The limit keeps the time linear.
_LINK = re.compile(
    rf"""(?: \]\( | \]:\s*+ | \bhref\s*+=\s*+["']? )
    (?P<page> [^#\n()]{{0,{_LONGEST_ADDRESS}}}+ ) \# (?P<anchor> [^\s#()"'<>]++ )""",
    re.VERBOSE | re.IGNORECASE,
)
_EXPLICIT_ID = re.compile(r"""(?i)(?:\{[^{}#\n]*+#|\s(?:id|name)\s*+=\s*+["']?)([^\s{}"'<>]++)""")
_NOT_IN_SLUG = regex.compile(r"[^\w -]")
_NOT_LETTER_OR_DIGIT = regex.compile(r"[^\p{L}\p{N}]")


def linked_anchors(markdown: str) -> set[str]:
    """Return what follows the # in each link to this page, or to another page of the same site."""
    links = _LINK.finditer(markdown)
    return {unquote(html.unescape(link["anchor"])) for link in links if not re.match(r"<?(?:\w++:)?//", link["page"])}


def anchors_to_keep(
    markdown: str, headings: Sequence[str], linked: Collection[str], environment: Environment
) -> list[list[str]]:
    """List for each heading the anchors that links use for it. An id that the page sets explicitly is left out."""
    slugs = list(_slugs(headings, environment))
    exact = {slug: index for index, slug in enumerate(slugs)}
    loose = {_loose_key(slug): index for index, slug in reversed(list(enumerate(slugs))) if _loose_key(slug)}
    anchors: list[list[str]] = [[] for _ in headings]
    for anchor in sorted(set(linked) - set(_EXPLICIT_ID.findall(markdown))):
        index = exact.get(anchor, loose.get(_loose_key(anchor)))
        if index is not None:
            anchors[index].append(anchor)
    return anchors


def _slugs(headings: Sequence[str], environment: Environment) -> Iterator[str]:
    """Yield each heading's anchor as GitHub spells it. A repeated anchor gets a number."""
    seen = Counter[str]()
    for heading in headings:
        (inline,) = parser().parseInline(heading, dict(environment))
        words = "".join(token.content for token in inline.children or [] if token.type in ("text", "code_inline"))
        slug = _NOT_IN_SLUG.sub("", words.lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def _loose_key(anchor: str) -> str:
    """Drop what differs between site generators: case, accents, and the punctuation between words."""
    return _NOT_LETTER_OR_DIGIT.sub("", unicodedata.normalize("NFKD", anchor.lower()))
