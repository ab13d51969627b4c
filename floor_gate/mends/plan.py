"""What one mend would change in a split, and what it leaves to a person."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Plan:
    name: str
    texts: dict[int, str] = field(default_factory=dict)  # New texts, by item.
    orders: dict[int, list[int]] = field(default_factory=dict)  # By source row: the old position at each new one.
    left: dict[int, str] = field(default_factory=dict)  # By source row: why it is left alone.

    @property
    def changes(self) -> int:
        return len(self.texts) + len(self.orders)
