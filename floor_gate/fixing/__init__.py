"""Acting on a failed split: repairing it, or accepting its faults."""
