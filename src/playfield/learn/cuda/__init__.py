"""PPO's and A2C's update on a GPU, queued from start to end with no wait in between."""
