"""The readings that a table's column names and values suggest. `trial.py` checks them on the data."""

from typing import Any

Keys = dict[str, Any]
