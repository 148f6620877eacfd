"""What every learned agent shares: a config, a loop, checkpoints and an optimiser."""
