# RL-Track's recipe: both stages on a 3 x 512 network, with ML-Agents' PPO
game:
  env: racer
  scripted_demo: {noise: [0, 0.45]}  # more slips than by default, for the sake of unseen tracks
  test:
    parameters: {track: test}
first_stage:
  behavioral_cloning: {strength: 1.0, samples_per_update: 0}
  reward_signals:
    gail: {strength: 0.5}
behaviors:
  Racer:
    max_steps: 100_000
    summary_freq: 20_000
    checkpoint_interval: 50_000
    network_settings:
      hidden_units: 512
      num_layers: 3
    behavioral_cloning:
      demo_path: scripted
      strength: 0.3
      samples_per_update: 10_240
    reward_signals:
      extrinsic: {}
      gail:
        demo_path: scripted
        strength: 0.05
        use_actions: true
