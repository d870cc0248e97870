# The original's recipe: ML-Agents' PPO on a 2 x 256 network, 8 islands and 5M steps
game:
  env: hummingbird
  count: 8
  parameters: {layout: unity}
  test: {}
behaviors:
  Hummingbird:
    max_steps: 5_000_000
    time_horizon: 128
    summary_freq: 100_000
    keep_checkpoints: 11
    hyperparameters:
      batch_size: 2048
      buffer_size: 20_480
    network_settings:
      hidden_units: 256
