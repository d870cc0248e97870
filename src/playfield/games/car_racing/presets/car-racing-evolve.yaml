# An auto-encoder of small grey frames, and a network on its code that CMA-ES evolves
game:
  env: car-racing
  sensing: {frame_skip: 4, grey: true, flatten: [150, 185], size: [48, 48]}
  held_out:
    validation: {episodes: 64}
  held_out_interval: 1_000_000
  test: {}
behaviors:
  CarRacing:
    trainer_type: evolution
    max_steps: 5_000_000
    summary_freq: 500_000
    checkpoint_interval: 1_000_000
    keep_checkpoints: 11
    hyperparameters:
      algorithm: cma
      population: 64
      episodes: 2
      sigma: 0.1
      patience: 20
    network_settings:
      convolutions: [[16, 4, 4], [32, 4, 2]]
      center_pixels: true
      autoencoder:
        latents: 32
        frames: 50_000
        keep_every: 2
        episode_steps: 100
        epochs: 8
      hidden_layers: []
      activation: tanh
      action_range: 1.0
      squash_actions: true
