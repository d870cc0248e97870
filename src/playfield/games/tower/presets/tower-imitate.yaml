# A GRU copies the scripted teacher as it plays (DAgger), and rewards gradually take over
game:
  env: tower
  count: 256
  parameters: {size: 64, frame_skip: 2, reward: unity}
  held_out:
    validation: {episodes: 64}
  held_out_interval: 2_000_000
  test: {}
environment_parameters:
  starting_floor:
    curriculum:
      - name: keys and blocks
        value: {sampler_type: uniform, sampler_parameters: {min_value: 0, max_value: 14}}
        completion_criteria: {behavior: Tower, measure: progress, threshold: 0.1}
      - name: hazards and branches
        value: {sampler_type: uniform, sampler_parameters: {min_value: 5, max_value: 29}}
behaviors:
  Tower:
    max_steps: 10_000_000
    summary_freq: 500_000
    checkpoint_interval: 1_000_000
    keep_checkpoints: 11
    time_horizon: 64
    teacher: {share: 0.9, steps: 10_000_000}
    hyperparameters:
      buffer_size: 8192
      batch_size: 1024
      num_epoch: 1
      optimizer: muon
      learning_rate: 0.002
      weight_decay: 0.01
      max_grad_norm: 1.0
      beta: 0.005
      lambd: 0.9
      epsilon_schedule: constant
      shared_critic: true
      value_weight: 0.5
      scale_rewards: true
      joint_ratio: true
    network_settings:
      convolutions: [[32, 4, 4], [32, 4, 2], [64, 3, 1]]
      center_pixels: true
      hidden_units: 256
      hidden_layers: []
      memory: {cell: gru, memory_size: 256, sequence_length: 32}
    reward_signals:
      extrinsic:
        gamma: 0.99
