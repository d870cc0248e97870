# PPO on the six training tracks, then the test track that it has never seen
game:
  env: racer
  count: 256
  held_out:
    validation:
      parameters: {track: random}
      episodes: 64
  test:
    parameters: {track: test}
behaviors:
  Racer:
    max_steps: 1_000_000
    time_horizon: 32
    summary_freq: 100_000
    checkpoint_interval: 500_000
    hyperparameters:
      buffer_size: 8192
      batch_size: 2048
      num_epoch: 1
      optimizer: muon
      learning_rate: 3.0e-3
      beta: 3.0e-3
      lambd: 0.9
      epsilon_schedule: constant
      shared_critic: true
      scale_rewards: true
      max_grad_norm: 1.0
    network_settings:
      normalize: true
      hidden_units: 64
      activation: relu
    reward_signals:
      extrinsic:
        gamma: 0.98
