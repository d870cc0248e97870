# Configs for resolved_configs.py. Each is text, so that both sides parse it themselves.
defaults-merge: |
  default_settings:
    trainer_type: ppo
    max_steps: 1000
    hyperparameters: {batch_size: 64, learning_rate_schedule: constant}
    network_settings: {hidden_units: 32, memory: {memory_size: 8, sequence_length: 4}}
    reward_signals: {extrinsic: {gamma: 0.9}, curiosity: {strength: 0.1}}
    self_play: {save_steps: 100}
  behaviors:
    Same: {}
    Deep:
      hyperparameters: {learning_rate_schedule: linear}
      network_settings: {num_layers: 3, memory: {memory_size: 16}}
      reward_signals: {extrinsic: {strength: 2}, rnd: {}}
      self_play: {save_steps: 7}
    Without: {network_settings: {memory: null}, self_play: null}
defaults-without-extrinsic: |
  default_settings: {reward_signals: {curiosity: {}}}
  behaviors: {A: {reward_signals: {gail: {demo_path: a.demo}}}}
defaults-empty: |
  default_settings: {}
  behaviors: {A: {hyperparameters: {learning_rate_schedule: constant}}}
defaults-of-sac: |
  default_settings: {trainer_type: sac, hyperparameters: {steps_per_update: 4}}
  behaviors: {A: {hyperparameters: {steps_per_update: 20}}}
sac-under-ppo: |
  default_settings: {trainer_type: ppo, hyperparameters: {batch_size: 64}}
  behaviors: {A: {trainer_type: sac}}
poca-under-ppo: |
  default_settings: {trainer_type: ppo}
  behaviors: {A: {trainer_type: poca}}
bare-trainers: |
  behaviors: {A: {}, B: {trainer_type: sac}, C: {trainer_type: poca}}
schedules: |
  behaviors:
    A: {trainer_type: ppo, hyperparameters: {learning_rate_schedule: constant}}
    B: {trainer_type: poca, hyperparameters: {learning_rate_schedule: constant, beta_schedule: linear}}
    C: {trainer_type: ppo, hyperparameters: {epsilon_schedule: constant}}
    D: {trainer_type: sac, hyperparameters: {learning_rate_schedule: linear, steps_per_update: 0.5}}
encoding-size: |
  behaviors:
    A:
      reward_signals:
        curiosity: {encoding_size: 32}
        rnd: {encoding_size: 32, network_settings: {num_layers: 1}}
        gail: {encoding_size: 16, demo_path: a.demo, network_settings: {}}
encoding-size-inherited: |
  default_settings: {reward_signals: {curiosity: {encoding_size: 32}}}
  behaviors: {A: {}, B: {reward_signals: {curiosity: {encoding_size: 64}, rnd: {encoding_size: 8}}}}
even-checkpoints: |
  default_settings: {even_checkpoints: true, max_steps: 1000, keep_checkpoints: 3}
  behaviors: {A: {}, B: {max_steps: 5e4, checkpoint_interval: 1}, C: {even_checkpoints: false}}
seeds: |
  behaviors: {A: {}}
  environment_parameters:
    number: 3
    first: {sampler_type: uniform, sampler_parameters: {max_value: 2}}
    own: {sampler_type: gaussian, sampler_parameters: {seed: 7}}
    constant: {sampler_type: constant, sampler_parameters: {value: 2}}
    lessons:
      curriculum:
        - {name: a, value: 1, completion_criteria: {behavior: A}}
        - name: 2
          value: {sampler_type: multirangeuniform, sampler_parameters: {intervals: [[1, 2], [3, 4.5]]}}
          completion_criteria: {behavior: A, measure: progress, threshold: 1, require_reset: true}
    last: {sampler_type: multirangeuniform, sampler_parameters: {}}
numbers-as-text: |
  behaviors:
    A:
      trainer_type: ppo
      max_steps: 5.0e5
      time_horizon: "128"
      summary_freq: 1_000
      checkpoint_interval: 2.0e+4
      hyperparameters: {learning_rate: 3e-4, beta: "0.01", epsilon: .3, batch_size: 64.0, lambd: 1}
      network_settings: {normalize: yes, deterministic: 0}
  environment_parameters: {switch: true}
  env_settings: {env_path: build, env_args: [--level, 3], num_envs: 2}
  engine_settings: {time_scale: 1e2, no_graphics: True}
  checkpoint_settings: {run_id: 12}
frozen: |
  behaviors: {A: {trainer_type: ppo, keep_checkpoints: -1, hyperparameters: {learning_rate: 0, beta: 0}}}
nulls: |
  default_settings: null
  environment_parameters: null
  behaviors:
    A:
      init_path: null
      self_play:
      behavioral_cloning: {demo_path: a.demo, num_epoch: null}
      network_settings: {memory: }
    B: {self_play: {}, network_settings: {memory: {}}}
cloning-zeros: |
  behaviors: {A: {behavioral_cloning: {demo_path: a.demo, num_epoch: 0, batch_size: 0}}}
ignored-keys: |
  behaviors:
    A:
      framework: pytorch
      network_settings: {normalise: true, use_recurrent: true, memory_size: 64, reward_signals: {curiosity: {}}}
      self_play: {play_against_current_self_ratio: 0.1}
      behavioral_cloning: {demo_path: a.demo, gamma: 0.9}
  torch_settings: {device: cpu, gpu: 0}
anchors: |
  behaviors:
    A: &shared {trainer_type: ppo, max_steps: 7, hyperparameters: {learning_rate_schedule: constant}}
    B: {<<: *shared, max_steps: 8, max_steps: 9}
empty-sections: |
  behaviors: {A: {trainer_type: ppo, hyperparameters: , network_settings: }}
no-trainer-type: |
  behaviors: {A: {hyperparameters: {batch_size: 64}}}
exponent-in-a-count: |
  behaviors: {A: {summary_freq: 1e4}}
quoted-false: |
  behaviors: {A: {threaded: "false"}}
leading-zero: |
  behaviors: {A: {time_horizon: 010}}
fraction-in-a-count: |
  behaviors: {A: {time_horizon: 64.5}}
out-of-range: |
  behaviors: {A: {reward_signals: {extrinsic: {gamma: 99}}}}
flat: |
  default:
    trainer: ppo
    batch_size: 256
    learning_rate_schedule: constant
    max_steps: 5.0e5
    use_recurrent: false
    sequence_length: 16
    memory_size: 32
    reward_signals: {extrinsic: {strength: 2, gamma: 0.9}, curiosity: {strength: 0.1, encoding_size: 48}}
    self_play: {window: 3}
  Remembering:
    use_recurrent: true
    reward_signals: {extrinsic: {strength: 3}}
    self_play: {save_steps: 10}
    behavioral_cloning: {demo_path: a.demo, steps: 100}
  Replaying: {trainer: sac, steps_per_update: 20, vis_encode_type: resnet}
sections-of-0.18: |
  behaviors: {A: {}, B: {}}
  curriculum:
    A: {measure: progress, thresholds: [0.1, 0.5], parameters: {wall: [1, 2, 4], mass: [1, 2, 3]}}
    B: {measure: reward, thresholds: [3], min_lesson_length: 9, signal_smoothing: true, parameters: {gap: [0, 1]}}
  parameter_randomization:
    resampling-interval: 5000
    mass: {sampler-type: uniform, min_value: 0.5, max_value: 10}
