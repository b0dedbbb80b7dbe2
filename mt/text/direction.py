"""Which language is translated into which."""

from dataclasses import dataclass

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
