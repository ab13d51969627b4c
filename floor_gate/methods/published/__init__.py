"""FLOOR as published: `floor-v1` and `floor-v1.1`. docs/published-method.md describes them."""
