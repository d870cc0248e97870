"""Soft actor-critic: learn from a buffer of earlier play, while acting as randomly as the rewards allow."""
