"""All that writes a mended copy or a subset. It is not named `fix`, which would hide the function `floor_gate.fix`."""
