"""Compare Playfield, PufferLib and Stable-Baselines3 on the racer."""

from challenges import RACER
from comparison import main

if __name__ == "__main__":
    main(RACER)
