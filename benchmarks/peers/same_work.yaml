# Replaces a peer's tuned settings for the speed measurement. Playfield's side is ../same_work.yaml.
both: {games: 512, width: 128, layers: 2, activation: relu, separate_critic: false,
       stack: 1, observations: raw, last_sensor_only: false, log_unit: 0, stagger: 0}
pufferlib: {bptt_horizon: 32, minibatch_size: 2048, update_epochs: 1, optimizer: adam}
sb3: {n_steps: 32, batch_size: 2048, n_epochs: 1, normalize_rewards: false}
large_batches:
  pufferlib: {games: 2048, bptt_horizon: 16, minibatch_size: 8192}
  sb3: {games: 2048, n_steps: 16, batch_size: 8192}
