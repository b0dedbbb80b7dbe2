"""The tags, comments and texts of HTML. The standard library's parser is used, as it alone tells where each one is."""

from html.parser import HTMLParser

_VOID = frozenset("area base br col embed frame hr img input link meta param source track wbr".split())  # noqa: SIM905


class Tokenizer(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tokens: list[tuple[tuple[int, int], str, str]] = []  # its line and column, its kind, and a tag's name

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
