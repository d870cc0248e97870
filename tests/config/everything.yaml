game:
  env: racer
  count: 64
  parameters:
    tracks: [circle-left, oval]
    grip: 0.75
  held_out:
    test:
      parameters: {tracks: [hairpin]}
      episodes: 20
default_settings:
  max_steps: 2e6
  hyperparameters:
    learning_rate: 1e-3
    batch_size: 512
behaviors:
  Équipe rouge:
    trainer_type: poca
    network_settings:
      normalize: true
      memory:
        sequence_length: 16
    self_play:
      save_steps: 1000
  Blue:
    trainer_type: sac
    even_checkpoints: true
    reward_signals:
      gail:
        demo_path: C:\demos\blue.demo
        encoding_size: 64
      rnd: {strength: 0.01}
    behavioral_cloning:
      demo_path: demos
environment_parameters:
  mass: 2.5
  wind:
    sampler_type: multirangeuniform
    sampler_parameters:
      intervals: [[0, 1], [4, 5]]
  wall:
    curriculum:
      - name: low
        value: 1
        completion_criteria:
          behavior: Blue
          measure: progress
          threshold: 0.5
      - name: high
        value:
          sampler_type: uniform
          sampler_parameters: {min_value: 2, max_value: 4}
env_settings:
  env_args: [--level, 3]
torch_settings:
  precision: bf16
