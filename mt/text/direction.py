"""Which language is translated into which."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Direction:
    """Language codes as the user or the model wrote them. An empty one is not known."""

    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"
