"""Teach agents to play games in seconds on a laptop."""

__version__ = "0.1.0"
