# PufferLib's settings, while they are being tuned.
settings:
  threads: 1  # the benchmark times the alternatives and takes the fastest
  steps: 2000000  # over which the learning rate falls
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
  orthogonal_init: true
  value_gain: 0.03
  log_std: 0.0
  reward_scale: 7.0  # then clipped to [-1, 1]
  optimizer: adam
  learning_rate: 0.004
  bptt_horizon: 16
  minibatch_size: 1024
  update_epochs: 2
  gamma: 0.95
  gae_lambda: 0.7
  ent_coef: 0.0
  vf_coef: 0.5
  vf_clip_coef: 5.0
  clip_coef: 0.2
  adam_beta1: 0.9
  prio_alpha: 0.0
