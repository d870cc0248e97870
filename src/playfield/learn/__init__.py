"""Learning: the collector, rollouts, advantages and losses, optimisers, and the trainers."""
