"""The probe in which several slight cues add up."""

from floor_gate.probes.registry import Blend, register

COMBINED = register(
    Blend(
        name="combined",
        reads="all of its form together",
        # The two models of the wording see much the same, so they share one vote.
        weights={"lexicality": 0.5, "words": 0.5, "standing": 1, "position": 1, "context": 1},
        sees="the wording, the order and the form of the texts together",
        advice="No one cue stands out. Write both sides in the same way, and shuffle the options.",
    )
)
