"""Score car-racing models on 100 tracks of Gymnasium's own CarRacing-v3.

It plays the episodes of `playfield eval MODEL --env gym:CarRacing-v3` in a third of the time, by not drawing the frames
that the model skips. Drawing is most of Gymnasium's work, and has no effect on the car or the reward.
"""

import argparse
from unittest.mock import patch

from gymnasium.envs.box2d.car_racing import FPS, CarRacing

import playfield
from playfield.run.players import load_player
from playfield.run.scores import Score


def score(model: str, episodes: int) -> Score:
    frame_skip, render = load_player(model).sensing.frame_skip, CarRacing._render

    def render_if_seen(game: CarRacing, mode: str) -> object:
        frame = round(game.t * FPS) - 1  # its reset takes a step
        return game.state if frame % frame_skip else render(game, mode)

    with patch.object(CarRacing, "_render", render_if_seen):
        return playfield.evaluate(model, env="gym:CarRacing-v3", episodes=episodes).behaviors["CarRacing-v3"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", help="runs, files or pretrained:PRESET")
    parser.add_argument("--episodes", type=int, default=100)
    options = parser.parse_args()
    for model in options.models:
        print(f"{model}: {score(model, options.episodes)}", flush=True)


if __name__ == "__main__":
    main()
