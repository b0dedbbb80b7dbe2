"""How long a run may train."""

from typing import NamedTuple


class Budget(NamedTuple):
    """At most one of the three is given."""

    epochs: int | None = None
    steps: int | None = None
    minutes: float | None = None

    @property
    def is_given(self) -> bool:
        return any(self)

    @property
    def unit(self) -> str:
        return next(unit for unit in self._fields if getattr(self, unit))

    @property
    def amount(self) -> float:
        return getattr(self, self.unit)

    def share_spent(self, *, epochs: float, steps: int, seconds: float) -> float:
        spent = {"epochs": epochs, "steps": steps, "minutes": seconds / 60}
        return spent[self.unit] / self.amount

    def is_within(self, other: "Budget") -> bool:
        """Whether this one is in the same unit, and no larger."""
        return self.unit == other.unit and self.amount <= other.amount
