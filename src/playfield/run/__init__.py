"""Whole jobs: training, evaluating and listing, with their folders and reports."""
