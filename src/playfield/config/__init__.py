"""The schema of a config, which is ML-Agents' YAML with keys of our own, and reading YAML into it."""
