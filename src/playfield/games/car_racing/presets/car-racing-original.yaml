# The original's recipe: an auto-encoder of three grey frames, and a ranked genetic algorithm
game:
  env: car-racing
  parameters: {max_steps: 500}
  sensing: {grey: true, flatten: [150, 185], stack: 3}  # the grass's two greens become one grey
  held_out:
    validation: {episodes: 40}
  held_out_interval: 15_000  # the best on one track is often just lucky, so each champion is tried on these
  test: {}
behaviors:
  CarRacing:
    trainer_type: evolution
    max_steps: 1_650_000
    summary_freq: 15_000  # a generation
    checkpoint_interval: 150_000
    keep_checkpoints: 12
    hyperparameters:
      algorithm: genetic
      population: 30
      generations: 110
      survivors: 5
      children: [10, 5, 4, 3, 2, 1]
      sigma: 4.0
    network_settings:
      convolutions: [[16, 6, 6], [8, 1, 1], [4, 1, 1], [2, 1, 1], [1, 1, 1]]
      center_pixels: true
      autoencoder:
        latents: 32
        sigmoid: true
        frames: 10_000
        keep_every: 8
        hold: 32
        episode_steps: 400
        epochs: 2
        batch_size: 32
        learning_rate: 0.02
      hidden_layers: [16, 8, 8]
      activation: linear
      action_range: 1.0
      squash_actions: true  # tanh, which the game turns into a sigmoid for gas and brake
