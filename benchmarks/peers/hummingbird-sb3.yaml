# Stable-Baselines3's settings: the best on validation islands in 42 trials (27 minutes of CPU time), each given to
# `tune.py sb3 --game hummingbird` with `--try`. Nine of those were these settings, and all passed 80, after a median
# 37 s of CPU time.
settings:
  threads: 1  # the benchmark times the alternatives and takes the fastest
  steps: 2800000  # over which the learning rate falls
  games: 1024
  stagger: 1000  # steps over which the games' first episodes are cut short, so they don't all end together
  stack: 2
  last_sensor_only: true  # this and the next three are the settings of wrapper.py
  frame_changes: true
  log_unit: 0.001
  observations: standardised
  width: 128
  layers: 2
  activation: swish
  separate_critic: true
  log_std: 0.0
  reward_scale: 7.0  # then clipped to [-1, 1]
  normalize_rewards: true
  learning_rate: 0.006
  n_steps: 16
  batch_size: 2048
  n_epochs: 2
  gamma: 0.95
  gae_lambda: 0.6
  ent_coef: 0.0
  vf_coef: 0.5
  clip_range: 0.2

# The search moves a setting to a neighbouring value.
space:
  steps: [2800000, 3500000, 4000000, 5000000, 6000000]
  games: [256, 512, 1024, 2048]
  stack: [2, 3]
  width: [64, 96, 128]
  activation: [relu, tanh, swish]
  log_std: [-0.7, -0.3, 0.0, 0.3]
  gamma: [0.94, 0.95, 0.96, 0.97, 0.985]
  gae_lambda: [0.5, 0.6, 0.7, 0.8]
  ent_coef: [0.0, 0.002, 0.003, 0.005]
  vf_coef: [0.5, 1.0, 2.0]
  learning_rate: [0.003, 0.004, 0.006, 0.008, 0.014]
  n_steps: [8, 16, 32]
  batch_size: [1024, 2048, 4096]
  n_epochs: [1, 2, 3]
