# rl-baselines3-zoo's settings for PPO (hyperparams/ppo.yml), and the score that each is timed to
Acrobot-v1:
  score: -100
  n_envs: 16
  steps: 1_000_000
  normalize: true
  ppo: {n_steps: 256, gae_lambda: 0.94, gamma: 0.99, n_epochs: 4, ent_coef: 0.0}
LunarLander-v3:
  score: 200
  n_envs: 16
  steps: 1_000_000
  normalize: false
  ppo: {n_steps: 1024, batch_size: 64, gae_lambda: 0.98, gamma: 0.999, n_epochs: 4, ent_coef: 0.01}
BipedalWalker-v3:
  score: 250
  n_envs: 32
  steps: 5_000_000
  normalize: true
  ppo: {n_steps: 2048, batch_size: 64, gae_lambda: 0.95, gamma: 0.999, n_epochs: 10, ent_coef: 0.0, clip_range: 0.18}
