"""Drive through 40 checkpoints: learn on six simple tracks, then race one never seen."""
