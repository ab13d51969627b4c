"""A probe and two copies of `gate-v2`. Run as a script, it is the command line with them registered."""

import sys
from dataclasses import replace

from floor_gate.cli.main import main
from floor_gate.stats.methods import registry as methods
from floor_gate.stats.methods.gate_v2 import GATE_V2
from floor_gate.stats.probes import registry as probes

ZEDS = probes.Measure(
    name="zeds",
    reads="its letters z",
    build=lambda surface: surface.characters.count(lambda char: char == "z"),
    scale=probes.count_of("zeds"),
    advice="Share the zeds out.",
)

if __name__ == "__main__":
    methods.register(replace(GATE_V2, name="toy"))
    probes.register(ZEDS)
    methods.register(replace(GATE_V2, name="toy-zeds", probes=(ZEDS,)))
    sys.exit(main())
