"""What a Translator gives back. The fields have the names that `mt translate --json` prints."""

from dataclasses import dataclass, field

from mt.formats.unit import Match

Place = tuple[int, int]  # in a text: the first character, and the one after the last


@dataclass(frozen=True)
class Alternative:
    translation: str
    score: float


@dataclass(frozen=True)
class Result:
    source: str
    translation: str
    score: float
    """The mean log-probability of a token. It is 0 where the model had nothing to translate."""
    nbest: list[Alternative]
    """Best first, so the first is `translation`. With sampling, these are the draws."""
    flags: list[str]
    """Reasons to check the translation, the worst first. Each is a kind, a colon and some words."""
    id: str = ""
    """In a document: the file's own name for the unit, if it has one."""
    line: int | None = None
    """In a document: where the unit is in the input."""
    origin: str = "model"
    """Or `memory`, if all of the translation is from there."""
    match: Match | None = None
    """The memory's closest unit, where it has none that could be reused."""
    terms: list[str] = field(default_factory=list)
    """The glossary's source terms that the model's sentences have."""


@dataclass(frozen=True)
class TranslatedDocument:
    content: bytes
    results: list[Result]
    """One for each unit that was translated, in the file's order."""


@dataclass(frozen=True)
class WordLink:
    source: Place
    translation: Place
    weight: float
    """1 for the strongest link of the translation's word."""
