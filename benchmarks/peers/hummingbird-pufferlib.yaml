# PufferLib's settings, from 37 trials on validation islands (25 minutes of CPU time), each given to
# `tune.py pufferlib --game hummingbird` with `--try`. With 4M steps these passed 80 in four runs of ten, after 44 to
# 51 s of CPU time, and most others ended just short, hence 5M. Muon's best was 74.6.
settings:
  threads: 1  # the benchmark times the alternatives and takes the fastest
  steps: 5000000  # over which the learning rate falls
  games: 512
  stagger: 1000  # steps over which the games' first episodes are cut short, so they don't all end together
  stack: 2
  last_sensor_only: true  # this and the next three are the settings of wrapper.py
  frame_changes: true
  log_unit: 0.001
  observations: standardised
  width: 64
  layers: 2
  activation: swish
  separate_critic: true
  orthogonal_init: true
  value_gain: 0.03
  log_std: 0.0
  reward_scale: 6.5  # then clipped to [-1, 1]
  optimizer: adam
  learning_rate: 0.005
  bptt_horizon: 32
  minibatch_size: 2048
  update_epochs: 2
  gamma: 0.96
  gae_lambda: 0.6
  ent_coef: 0.003
  vf_coef: 2.0
  vf_clip_coef: 5.0
  clip_coef: 0.2
  adam_beta1: 0.9
  prio_alpha: 0.0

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
  optimizer: [adam, muon]
  learning_rate: [0.003, 0.004, 0.005, 0.008, 0.012, 0.02, 0.03]
  bptt_horizon: [16, 32, 64]
  minibatch_size: [1024, 2048, 4096]
  update_epochs: [1, 2, 3]
  adam_beta1: [0.8, 0.9, 0.95]
  prio_alpha: [0.0, 0.4, 0.8]
