"""Shares in words."""


def percent(value: float, beside: float) -> str:
    """With a decimal where the two would otherwise look nearly the same."""
    return f"{value:.1%}" if abs(value - beside) < 0.03 or 0.995 <= value < 1 else f"{value:.0%}"
