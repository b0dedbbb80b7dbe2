"""Translation directions: a source language and a target language."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mt.text.languages import base_language

# The two sides of a pair, as indices.
SOURCE = 0
TARGET = 1


@dataclass(frozen=True)
class Direction:
    """A source and a target language code, as the user or the model wrote them. An empty code means unknown."""

    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"

    def language(self, side: int) -> str:
        return self.source if side == SOURCE else self.target

    def may_be(self, other: "Direction") -> bool:
        """Return whether both directions can be the same. Varieties and unknown languages are ignored."""
        sides = ((self.source, other.source), (self.target, other.target))
        return all(not (ours and theirs) or base_language(ours) == base_language(theirs) for ours, theirs in sides)

    @property
    def reverse(self) -> "Direction":
        return Direction(self.target, self.source)


def directions_between(sources: list[str], targets: list[str], *, two_way: bool) -> list[Direction]:
    """Return the directions from each source language to each target language.

    A direction from a language to itself is kept only if it is the only one.
    """
    directions = [Direction(source, target) for source in sources for target in targets]
    if len(directions) > 1:
        directions = [direction for direction in directions if direction.source != direction.target]
    if two_way:
        directions += [direction.reverse for direction in directions]
    return list(dict.fromkeys(directions))


def shared_directions(of_models: Sequence[list[Direction]]) -> list[Direction]:
    """Return the directions that all models have. A language that one model does not name is taken from another."""
    shared = of_models[0]
    for directions in of_models[1:]:
        both = [(ours, theirs) for ours in shared for theirs in directions if ours.may_be(theirs)]
        filled = (Direction(ours.source or theirs.source, ours.target or theirs.target) for ours, theirs in both)
        shared = list(dict.fromkeys(filled))
    return shared


def codes_of(directions: Iterable[Direction]) -> list[str]:
    """Return each language code of the directions once, in order."""
    return list(dict.fromkeys(code for direction in directions for code in (direction.source, direction.target)))


def only_language(codes: Iterable[str]) -> str:
    """Return the code if all codes are the same, and otherwise "", which means unknown."""
    distinct = set(codes)
    return distinct.pop() if len(distinct) == 1 else ""


def indices_by_direction(directions: Iterable[Direction]) -> dict[Direction, list[int]]:
    """Return the places at which each direction occurs, for work that takes one direction at a time."""
    indices: dict[Direction, list[int]] = {}
    for index, direction in enumerate(directions):
        indices.setdefault(direction, []).append(index)
    return indices
