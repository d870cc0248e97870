"""Compare Playfield, PufferLib and Stable-Baselines3 on the hummingbird."""

from challenges import HUMMINGBIRD
from comparison import main

if __name__ == "__main__":
    main(HUMMINGBIRD)
