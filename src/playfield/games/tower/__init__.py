"""The tower: climb 100 generated floors against the clock, seeing only pixels, keys and time."""
