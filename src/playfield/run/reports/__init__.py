"""The parts of `playfield report`."""
