"""`ppo-vertex`: the relation network over corners, trained by SB3's PPO on the reward alone."""
