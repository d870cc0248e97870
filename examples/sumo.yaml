# Self-play: one wrestler learns, against its own earlier versions
game:
  env: sumo.py
  count: 512
behaviors:
  Wrestler:
    max_steps: 3_000_000
    summary_freq: 500_000
    checkpoint_interval: 500_000
    keep_checkpoints: 7
    hyperparameters:
      buffer_size: 16384
      batch_size: 2048
      num_epoch: 1
      optimizer: muon
      momentum: 0.8
      learning_rate: 0.01
      max_grad_norm: 1.0
      beta: 0.003
      lambd: 0.9
      epsilon_schedule: constant
      shared_critic: true
      joint_ratio: true
    network_settings:
      normalize: true
      hidden_units: 64
      num_layers: 3
      activation: relu
      action_range: 1.0
    reward_signals:
      extrinsic:
        gamma: 0.99
    self_play:
      save_steps: 200_000
      swap_steps: 50_000
      team_change: 3_000_000  # the sides are alike, so one may do all the learning
      window: 20
