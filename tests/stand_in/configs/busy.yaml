default_settings:
  trainer_type: ppo
  hyperparameters:
    batch_size: 64
    buffer_size: 256
    learning_rate: 0.003
  network_settings:
    hidden_units: 32
    num_layers: 1
  reward_signals:
    extrinsic:
      gamma: 0.5
  max_steps: 3000
  time_horizon: 8
  summary_freq: 1000
