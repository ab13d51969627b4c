"""What one mend would change in a split, and what it leaves to a person."""

from __future__ import annotations

from dataclasses import dataclass, field

from floor_gate.core.split import Split

KEYS = "keys"  # The name of the mend that moves right answers to other places in their lists.


@dataclass(frozen=True)
class Plan:
    name: str
    texts: dict[int, str] = field(default_factory=dict)  # New texts, by item.
    orders: dict[int, list[int]] = field(default_factory=dict)  # By source row: the old position at each new one.
    left: dict[int, str] = field(default_factory=dict)  # By source row: why it is left alone.

    @property
    def changes(self) -> int:
        return len(self.texts) + len(self.orders)

    def rows(self, split: Split) -> set[int]:
        """Return the source rows that it changes."""
        return {*self.orders, *split.rows[list(self.texts)].tolist()}

    def without(self, split: Split, rows: set[int]) -> Plan:
        """Return the plan less all that it says of these source rows."""
        return Plan(
            self.name,
            {item: text for item, text in self.texts.items() if split.rows[item] not in rows},
            {row: order for row, order in self.orders.items() if row not in rows},
            {row: reason for row, reason in self.left.items() if row not in rows},
        )
