"""Which language is translated into which."""

from collections.abc import Iterable
from dataclasses import dataclass

from mt.text.languages import base_language

# The two sides of a pair, as indices.
SOURCE = 0
TARGET = 1


@dataclass(frozen=True)
class Direction:
    """Language codes as the user or the model wrote them. An empty one is not known."""

    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"

    def language(self, side: int) -> str:
        return self.source if side == SOURCE else self.target

    def may_be(self, other: "Direction") -> bool:
        """Whether the languages are the same, in any variety, as far as they are known."""
        sides = ((self.source, other.source), (self.target, other.target))
        return all(not (ours and theirs) or base_language(ours) == base_language(theirs) for ours, theirs in sides)

    @property
    def reverse(self) -> "Direction":
        return Direction(self.target, self.source)


def directions_between(sources: list[str], targets: list[str], *, two_way: bool) -> list[Direction]:
    """From each source to each target. A language goes to itself only if nothing else was asked for."""
    directions = [Direction(source, target) for source in sources for target in targets]
    if len(directions) > 1:
        directions = [direction for direction in directions if direction.source != direction.target]
    if two_way:
        directions += [direction.reverse for direction in directions]
    return list(dict.fromkeys(directions))


def only_language(codes: Iterable[str]) -> str:
    """The code, if all are the same. Otherwise the language is not known."""
    distinct = set(codes)
    return distinct.pop() if len(distinct) == 1 else ""
