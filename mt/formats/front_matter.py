"""The settings that site generators read at the top of a page, in Markdown and in HTML."""

import re

_FRONT_MATTER = re.compile(
    r"""
    \s*+ (?:
        ---\w*+ [ \t]*+ \n
        # With a blank line after them, the dashes may be a rule above prose. Then settings or the end must follow.
        (?= \S | \s*+ --- | (?:\s*+ \#.*+)*+ \s*+ [\w"'$-][\w"'. -]*+ :\s )
        (?:.*+\n)*? (?:---|\.\.\.)
      | \+\+\+ [ \t]*+ \n (?:.*+\n)*? \+\+\+  # TOML
      | \{ [ \t]*+ \n (?=\s*+") (?:.*+\n)*? \}  # JSON
    ) [ \t]*+ (?=\n|\Z)
    """,
    re.VERBOSE,
)


def end_of_front_matter(text: str) -> int:
    """Find where the front matter ends, which is 0 if there is none."""
    found = _FRONT_MATTER.match(text.replace("\r\n", " \n").replace("\r", "\n"))
    return found.end() if found else 0
