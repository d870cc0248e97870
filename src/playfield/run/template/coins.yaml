# How `playfield train` trains the game beside this file. `playfield check` explains what these settings do
game:
  env: coins.py
  count: 512  # games played at once
  test: {episodes: 200}  # played after training
default_settings:
  max_steps: 2_000_000  # raise this first, if the reward is still climbing at the end
  summary_freq: 200_000
  checkpoint_interval: 400_000
  hyperparameters:
    buffer_size: 16384  # steps between updates
    batch_size: 2048
    num_epoch: 1
    optimizer: muon
    momentum: 0.8
    learning_rate: 0.01
    max_grad_norm: 1.0
    beta: 0.003  # more keeps it exploring for longer
    lambd: 0.9
    epsilon_schedule: constant
    shared_critic: true
    scale_rewards: true
    joint_ratio: true
  network_settings:
    normalize: true
    hidden_units: 64
    activation: relu
    action_range: 1.0
  reward_signals:
    extrinsic:
      gamma: 0.98  # it looks about 1 / (1 - gamma) steps ahead
