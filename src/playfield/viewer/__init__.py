"""The browser page and its server: `playfield watch` and `playfield play`."""
