"""A probe and a method from one file. Run as a script, it is the command line with both registered."""

import sys
from dataclasses import replace

from floor_gate.cli.main import main
from floor_gate.methods import registry as methods
from floor_gate.methods.gate_v1 import GATE_V1
from floor_gate.probes import registry as probes

ZEDS = probes.Measure(
    name="zeds",
    reads="its letters z",
    build=lambda surface: surface.characters.count(lambda char: char == "z"),
    scale=probes.count_of("zeds"),
    advice="Share the zeds out.",
)

if __name__ == "__main__":
    methods.register(replace(GATE_V1, name="toy", probes=(probes.register(ZEDS),)))
    sys.exit(main())
