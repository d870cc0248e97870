"""Small, quick runs of the games that have opposing teams, with a few checkpoints."""

import json

import playfield

SHORT_EPISODES = {"chase": {"time_limit": 1}, "hummingbird": {"episode_ticks": 20, "countdown": 0, "match_time": 1}}


def train_contest(env, results_dir):
    behavior = {
        "max_steps": 768,
        "checkpoint_interval": 256,
        "summary_freq": 256,
        "hyperparameters": {"buffer_size": 256, "batch_size": 256},
        "network_settings": {"hidden_units": 8},
    }
    config = {"game": {"env": env, "count": 16, "parameters": SHORT_EPISODES[env]}, "default_settings": behavior}
    (path := results_dir / f"{env}.yaml").write_text(json.dumps(config), "utf-8")
    return playfield.train(path, results_dir=results_dir, seed=1, settings=["torch_settings.threads=1"]).folder
