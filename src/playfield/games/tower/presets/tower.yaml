# PPO with a GRU, from pixels and rewards alone
game:
  env: tower
  count: 256
  parameters: {size: 48, frame_skip: 2, reward: unity}
  held_out:
    validation: {episodes: 64}
  held_out_interval: 2_500_000
  test: {}
environment_parameters:
  starting_floor: {sampler_type: uniform, sampler_parameters: {min_value: 0, max_value: 7}}
behaviors:
  Tower:
    max_steps: 5_000_000
    summary_freq: 100_000
    checkpoint_interval: 500_000
    keep_checkpoints: 11
    time_horizon: 64
    hyperparameters:
      buffer_size: 8192
      batch_size: 1024
      num_epoch: 1
      optimizer: muon
      learning_rate: 0.002
      weight_decay: 0.01
      max_grad_norm: 1.0
      beta: 0.005
      beta_schedule: constant  # it has to keep exploring until it finds the platforms of floor 7
      lambd: 0.9
      epsilon_schedule: constant
      shared_critic: true
      value_weight: 1.0
      scale_rewards: true
      joint_ratio: true
    network_settings:
      convolutions: [[32, 4, 4], [32, 4, 2]]
      center_pixels: true
      hidden_units: 128
      hidden_layers: []
      memory: {cell: gru, memory_size: 128, sequence_length: 32}
    reward_signals:
      extrinsic:
        gamma: 0.98
