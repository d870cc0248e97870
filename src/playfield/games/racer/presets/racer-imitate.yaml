# Stage one: PPO held close to a demonstration by cloning and GAIL. Give your own with --demo
game:
  env: racer
  scripted_demo: {noise: [0, 0.45]}  # more slips than by default, for the sake of unseen tracks
  count: 128
  test:
    parameters: {track: test}
behaviors:
  Racer:
    max_steps: 100_000
    summary_freq: 20_000
    checkpoint_interval: 50_000
    hyperparameters:
      buffer_size: 4096
      batch_size: 4096
      num_epoch: 1
      optimizer: muon
      momentum: 0.88
      learning_rate: 0.005
      weight_decay: 1.5
      max_grad_norm: 1.0
      beta: 0.0
      lambd: 0.9
      shared_critic: true
      value_weight: 0.8
      reward_clip: 5
      scale_rewards: true
    network_settings:
      hidden_units: 64
      activation: relu
    behavioral_cloning:
      demo_path: scripted
      strength: 1.0
      steps: 100_000
      batch_size: 1024
    reward_signals:
      extrinsic:
        gamma: 0.96
      gail:
        demo_path: scripted
        gamma: 0.9
        strength: 0.05
        use_actions: true
        learning_rate: 3.0e-3
        batch_size: 1024
        network_settings: {hidden_units: 64}
