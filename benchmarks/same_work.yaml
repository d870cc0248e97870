# Playfield's side of the speed measurement, for the game that --env names. The peers' is peers/same_work.yaml.
game:
  count: 512
default_settings:
  hyperparameters:
    optimizer: adam
    buffer_size: 16384  # 32 steps of each game
    batch_size: 2048
    num_epoch: 1
    shared_critic: true
    max_grad_norm: 1.0  # both peers clip gradients
  network_settings:
    hidden_units: 128
    num_layers: 2
    activation: relu
    normalize: false
