"""V-GAN, the adversarial baseline. It lives beside the other learned agents to share their loop."""
