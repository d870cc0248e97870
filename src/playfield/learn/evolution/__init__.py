"""`trainer_type: evolution`: genomes, two ways to breed them, and a whole generation played as one batch."""
