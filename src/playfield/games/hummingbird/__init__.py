"""Hummingbird: fly round an island, and drink from its flowers."""
