# The original agent: A2C with curiosity and a GRU. `--set trainer_type=ppo` gives its PPO
game:
  env: tower
  count: 32
  parameters: {size: 84, frame_skip: 6, flat_actions: true}
  held_out:
    validation: {episodes: 64}
  test: {}
behaviors:
  Tower:
    trainer_type: a2c
    max_steps: 5_000_000
    summary_freq: 100_000
    checkpoint_interval: 1_000_000
    keep_checkpoints: 6
    hyperparameters:
      buffer_size: 512
      learning_rate: 5.0e-4
      max_grad_norm: 0.5
      beta: 0.01
      shared_critic: true
      scale_rewards: true
    network_settings:
      vis_encode_type: nature_cnn
      center_pixels: true
      normalize: true
      hidden_units: 512
      hidden_layers: []
      memory: {cell: gru, memory_size: 512, sequence_length: 16}
    reward_signals:
      extrinsic: {}
      curiosity:
        strength: 0.01
        learning_rate: 0.001
        batch_size: 64
        network_settings:
          convolutions: [[16, 4, 4], [32, 3, 2], [32, 3, 2], [32, 2, 1]]
          center_pixels: true
          hidden_units: 288
          hidden_layers: []
          sensors: [pixels]
