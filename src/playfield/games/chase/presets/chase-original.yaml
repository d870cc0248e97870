# Agent Chase's recipe: both sides at once, 5M steps each, keeping 11 models a side
game:
  env: chase
  count: 16
  test: {episodes: 1000}
default_settings:
  max_steps: 5_000_000
  time_horizon: 1000
  summary_freq: 100_000
  checkpoint_interval: 500_000
  keep_checkpoints: 11
  hyperparameters:
    batch_size: 64
    buffer_size: 10_240
    beta: 0.001
    lambd: 0.99
  network_settings:
    normalize: true
behaviors:
  Attacker: {}
  Defender: {}
