"""Chase: an attacker runs for a goal, and a defender runs after the attacker."""
