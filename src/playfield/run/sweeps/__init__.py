"""Search for better settings, with Ray Tune and Optuna."""
