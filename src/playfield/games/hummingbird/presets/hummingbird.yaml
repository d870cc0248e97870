# PPO on the original's observations and rewards, with one earlier frame to show motion
game:
  env: hummingbird
  count: 1024  # half of them start at a flower, and with few of those a run may never find nectar
  parameters: {layout: unity, stack: 2}
  held_out:
    validation: {episodes: 32}
  held_out_interval: 480_000  # each game plays only a few episodes in all, too few for a curve
  test: {}
behaviors:
  Hummingbird:
    max_steps: 2_400_000
    summary_freq: 100_000
    checkpoint_interval: 240_000
    keep_checkpoints: 11
    hyperparameters:
      buffer_size: 8192
      batch_size: 2048
      num_epoch: 2
      optimizer: muon
      momentum: 0.8
      learning_rate: 0.02
      weight_decay: 0.03
      max_grad_norm: 1.0
      beta: 0.0
      lambd: 0.85
      epsilon_schedule: constant
      shared_critic: true
      value_weight: 5.0
      scale_rewards: true
      joint_ratio: true
    network_settings:
      sensors: [values]  # with the rays it takes far longer to learn what a flower is
      frame_changes: true
      log_unit: 0.001
      normalize: true
      hidden_units: 96
      action_range: 1.0
      initial_std: 0.7
    reward_signals:
      extrinsic:
        gamma: 0.973
