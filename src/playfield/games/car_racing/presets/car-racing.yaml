# PPO from pixels, with a small convolutional network
game:
  env: car-racing
  count: 128
  sensing: {frame_skip: 4, grey: true, size: [48, 48], stack: 2}
  held_out:
    validation: {episodes: 128}
  held_out_interval: 250_000
  test: {}
behaviors:
  CarRacing:
    max_steps: 5_000_000
    summary_freq: 250_000
    checkpoint_interval: 500_000
    keep_checkpoints: 11
    time_horizon: 64
    hyperparameters:
      buffer_size: 8192
      batch_size: 1024
      num_epoch: 2
      optimizer: muon
      learning_rate: 0.003
      weight_decay: 0.01
      max_grad_norm: 1.0
      beta: 0.0
      lambd: 0.9
      epsilon_schedule: constant
      shared_critic: true
      value_weight: 1.0
      scale_rewards: true
      joint_ratio: true
    network_settings:
      convolutions: [[16, 8, 4], [32, 3, 2]]  # unlike `simple`, these reach the dashboard's last rows
      center_pixels: true
      hidden_units: 128
      num_layers: 1
      action_range: [2, 1, 1]  # the wheels lock at a steering of 0.4
      initial_std: 0.6
      deterministic: true
    reward_signals:
      extrinsic:
        gamma: 0.96  # looking further ahead, it cuts corners, misses tiles and never ends the lap
