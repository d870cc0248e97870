"""MA-POCA (Cohen et al., 2021): PPO for groups, whose members may come and go."""
