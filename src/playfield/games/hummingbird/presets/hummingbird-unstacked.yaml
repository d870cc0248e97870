# PPO on one frame, as the original saw it. It shows no velocity, so this takes longer stretches of fewer games
game:
  env: hummingbird
  count: 256
  parameters: {layout: unity}
  test: {}
behaviors:
  Hummingbird:
    max_steps: 5_000_000
    summary_freq: 256_000  # an episode of each game
    checkpoint_interval: 500_000
    keep_checkpoints: 11
    hyperparameters:
      buffer_size: 8192
      batch_size: 2048
      num_epoch: 2
      optimizer: muon
      momentum: 0.8
      learning_rate: 0.007
      weight_decay: 0.03
      max_grad_norm: 1.0
      beta: 0.0
      lambd: 0.95
      epsilon_schedule: constant
      shared_critic: true
      value_weight: 2.0
      scale_rewards: true
      joint_ratio: true
    network_settings:
      sensors: [values]  # with the rays it takes far longer to learn what a flower is
      log_unit: 0.001
      normalize: true
      num_layers: 3
      hidden_units: 80
      initial_std: 1.5
    reward_signals:
      extrinsic:
        gamma: 0.985
