"""Measurements of floor-gate. Run each as `python -m benchmarks.NAME`."""
