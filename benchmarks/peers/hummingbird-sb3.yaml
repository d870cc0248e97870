# Stable-Baselines3's settings, while they are being tuned.
settings:
  threads: 1  # the benchmark times the alternatives and takes the fastest
  steps: 3000000  # over which the learning rate falls
  games: 512
  stagger: 1000
  stack: 2
  last_sensor_only: true
  frame_changes: true
  log_unit: 0.001
  observations: standardised
  width: 64
  layers: 2
  activation: relu
  separate_critic: true
  log_std: 0.0
  reward_scale: 7.0  # then clipped to [-1, 1]
  normalize_rewards: true
  learning_rate: 0.004
  n_steps: 16
  batch_size: 1024
  n_epochs: 2
  gamma: 0.95
  gae_lambda: 0.7
  ent_coef: 0.0
  vf_coef: 0.5
  clip_range: 0.2
