# Stable-Baselines3's settings: the best on validation tracks in 15 trials (8 minutes of CPU time) of `tune.py sb3`.
# The seeded search proposed 3 of them, and the rest were given with `--try`. None met the validation score.
settings:
  threads: 1  # the benchmark times the alternatives and takes the fastest
  steps: 1500000  # over which the learning rate falls
  games: 512
  width: 64
  layers: 2
  activation: relu
  observations: raw
  reward_scale: 0.5  # then clipped to [-1, 1]
  normalize_rewards: false
  learning_rate: 0.004
  n_steps: 16
  batch_size: 1024
  n_epochs: 1
  gamma: 0.98
  gae_lambda: 0.95
  ent_coef: 0.001
  vf_coef: 2.0
  clip_range: 0.2

# The search moves a setting to a neighbouring value.
space:
  steps: [1200000, 1500000, 2000000, 2500000, 3000000]
  games: [256, 512, 1024]
  width: [32, 64, 128]
  layers: [1, 2]
  observations: [raw, centred, standardised]
  reward_scale: [0.1, 0.2, 0.5, 1.0, 2.0]
  normalize_rewards: [false, true]
  learning_rate: [0.002, 0.003, 0.004, 0.006, 0.008, 0.012]
  n_steps: [16, 32, 64]
  batch_size: [1024, 2048, 4096]
  n_epochs: [1, 2, 3]
  gamma: [0.97, 0.98, 0.99, 0.995]
  gae_lambda: [0.8, 0.9, 0.95]
  ent_coef: [0.0001, 0.001, 0.005]
  vf_coef: [0.5, 1.0, 2.0]
