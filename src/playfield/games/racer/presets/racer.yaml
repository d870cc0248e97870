# PPO on the six training tracks, then the test track that it has never seen
game:
  env: racer
  count: 512
  held_out:
    validation:
      parameters: {track: random}
  held_out_interval: 1_200_000  # an earlier model can win by finishing a few more tracks, though it drives slower
  test:
    parameters: {track: test}
behaviors:
  Racer:
    max_steps: 1_800_000
    summary_freq: 100_000
    checkpoint_interval: 300_000
    hyperparameters:
      buffer_size: 8192
      batch_size: 2048
      num_epoch: 1
      optimizer: muon
      momentum: 0.8
      learning_rate: 0.004
      weight_decay: 0.2
      max_grad_norm: 1.0
      beta: 0.0
      lambd: 0.88
      epsilon_schedule: constant
      shared_critic: true
      value_weight: 2.0
      reward_clip: 5  # the finish comes without warning, so its +100 is only noise
      scale_rewards: true
    network_settings:
      hidden_units: 64
      activation: relu
    reward_signals:
      extrinsic:
        gamma: 0.97
