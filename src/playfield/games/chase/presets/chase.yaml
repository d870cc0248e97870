# Both sides learn at once, each with its own network and rewards
game:
  env: chase
  count: 1024
  test: {episodes: 1000}
default_settings:
  summary_freq: 200_000
  keep_checkpoints: 11
  hyperparameters:
    buffer_size: 16384
    batch_size: 2048
    num_epoch: 1
    optimizer: muon
    momentum: 0.8
    learning_rate: 0.02
    max_grad_norm: 1.0
    beta: 0.0
    lambd: 0.9
    epsilon_schedule: constant
    shared_critic: true
    value_weight: 2.0
    joint_ratio: true
  network_settings:
    point_size: 3
    action_range: 30  # only the direction counts, and clipping would bend it
    normalize: true
    hidden_units: 64
    num_layers: 3
    activation: swish
    initial_std: 0.5
  reward_signals:
    extrinsic:
      gamma: 0.985
behaviors:
  Attacker:
    max_steps: 9_000_000  # slipping past takes longer to learn than chasing
    checkpoint_interval: 900_000
  Defender:
    max_steps: 6_000_000
    checkpoint_interval: 600_000
