default:
    trainer: ppo
    batch_size: 256
    beta: 1e-2
    learning_rate_schedule: constant
    max_steps: 5.0e5
    hidden_units: 64
    use_recurrent: false
    sequence_length: 16
    memory_size: 32
    reward_signals:
        extrinsic: {strength: 2, gamma: 0.9}
        curiosity: {strength: 0.1, encoding_size: 48}

Plain:

Remembering:
    use_recurrent: true
    memory_size: 8
    max_steps: 1e6
    reward_signals:
        extrinsic: {strength: 3}
    self_play:
        play_against_current_self_ratio: 0.25

Replaying:
    trainer: sac
    steps_per_update: 20
