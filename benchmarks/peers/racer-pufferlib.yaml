# PufferLib's settings: the best on validation tracks in 32 trials (15 minutes of CPU time) of `tune.py pufferlib`.
# The seeded search proposed 6 of them, and the rest were given with `--try`. None met the validation score.
settings:
  threads: 1  # the benchmark times the alternatives and takes the fastest
  steps: 1200000  # over which the learning rate falls
  games: 512
  width: 64
  layers: 2
  activation: relu
  observations: raw
  reward_scale: 0.2  # then clipped to [-1, 1]
  optimizer: muon
  learning_rate: 0.015
  bptt_horizon: 16
  minibatch_size: 2048
  update_epochs: 1
  gamma: 0.96
  gae_lambda: 0.95
  ent_coef: 0.001
  vf_coef: 2.0
  vf_clip_coef: 5.0
  clip_coef: 0.2
  adam_beta1: 0.8
  prio_alpha: 0.0

# The search moves a setting to a neighbouring value.
space:
  steps: [800000, 1000000, 1200000, 1500000, 2000000, 2500000, 3000000]
  games: [256, 512, 1024]
  width: [32, 64, 128]
  layers: [1, 2]
  observations: [raw, centred, standardised]
  reward_scale: [0.1, 0.2, 0.5, 1.0, 2.0]
  optimizer: [adam, muon]
  learning_rate: [0.003, 0.004, 0.006, 0.009, 0.012, 0.015, 0.025, 0.05]
  bptt_horizon: [16, 32, 64]
  minibatch_size: [1024, 2048, 4096]
  update_epochs: [1, 2]
  gamma: [0.95, 0.96, 0.975, 0.98, 0.99, 0.995]
  gae_lambda: [0.8, 0.9, 0.95]
  ent_coef: [0.0001, 0.001, 0.005]
  vf_coef: [0.5, 1.0, 2.0]
  vf_clip_coef: [0.2, 1.0, 5.0]
  adam_beta1: [0.8, 0.9, 0.95]
  prio_alpha: [0.0, 0.4, 0.8]
