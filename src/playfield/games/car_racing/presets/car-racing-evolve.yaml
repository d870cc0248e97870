# An auto-encoder of small grey frames, and a linear driver on its code that CMA-ES evolves
game:
  env: car-racing
  sensing: {frame_skip: 4, grey: true, flatten: [150, 185], size: [48, 48]}
  held_out:
    validation: {episodes: 128}
  held_out_interval: 600_000
  test: {}
behaviors:
  CarRacing:
    trainer_type: evolution
    max_steps: 12_000_000
    summary_freq: 500_000
    checkpoint_interval: 1_200_000
    keep_checkpoints: 11
    hyperparameters:
      algorithm: cma
      population: 64
      episodes: 4
      sigma: 0.1
      patience: 20
      action_change_cost: [12, 0, 0]  # on the steering, so that it doesn't weave
    network_settings:
      convolutions: [[16, 4, 4], [32, 4, 2]]
      center_pixels: true
      autoencoder:
        latents: 32
        frames: 50_000
        keep_every: 2
        episode_steps: 100
        epochs: 4
      hidden_layers: []
      action_range: [15, 1, 1]  # so that a mutation steers gently, and presses the pedals hard
      squash_actions: true
