"""Links to headings. A heading's anchor is made from its words, so a translated one has to be given its old anchor."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import unquote

import regex

from mt.formats.markdown.inline import Environment, parser

_LONGEST_ADDRESS = 300  # characters before the #. The bound keeps the time linear.
_LINK = re.compile(
    rf"""(?: \]\( | \]:\s*+ | \bhref\s*+=\s*+["']? )
    (?P<page> [^#\n()]{{0,{_LONGEST_ADDRESS}}}+ ) \# (?P<anchor> [^\s#()"'<>]++ )""",
    re.VERBOSE | re.IGNORECASE,
)
_OWN_ID = re.compile(r"""(?i)(?:\{[^{}#\n]*+#|\s(?:id|name)\s*+=\s*+["']?)([^\s{}"'<>]++)""")
_NOT_IN_SLUG = regex.compile(r"[^\w -]")
_NOT_LETTER_OR_DIGIT = regex.compile(r"[^\p{L}\p{N}]")


def linked_anchors(markdown: str) -> set[str]:
    """Find what follows the # in each link to this page, or to another of its site."""
    links = _LINK.finditer(markdown)
    return {unquote(html.unescape(link["anchor"])) for link in links if not re.match(r"<?(?:\w++:)?//", link["page"])}


def anchors_to_keep(
    markdown: str, headings: Sequence[str], linked: Collection[str], environment: Environment
) -> list[list[str]]:
    """List for each heading the anchors by which links find it. An id that the page spells out needs no keeping."""
    slugs = list(_slugs(headings, environment))
    exact = {slug: index for index, slug in enumerate(slugs)}
    loose = {_loosely(slug): index for index, slug in reversed(list(enumerate(slugs))) if _loosely(slug)}
    anchors: list[list[str]] = [[] for _ in headings]
    for anchor in sorted(set(linked) - set(_OWN_ID.findall(markdown))):
        index = exact.get(anchor, loose.get(_loosely(anchor)))
        if index is not None:
            anchors[index].append(anchor)
    return anchors


def _slugs(headings: Sequence[str], environment: Environment) -> Iterator[str]:
    """Spell each heading's anchor as GitHub does, which numbers those that come again."""
    seen = Counter[str]()
    for heading in headings:
        (inline,) = parser().parseInline(heading, dict(environment))
        words = "".join(token.content for token in inline.children or [] if token.type in ("text", "code_inline"))
        slug = _NOT_IN_SLUG.sub("", words.lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def _loosely(anchor: str) -> str:
    """Drop what site generators differ in: case, accents, and the signs between words."""
    return _NOT_LETTER_OR_DIGIT.sub("", unicodedata.normalize("NFKD", anchor.lower()))
