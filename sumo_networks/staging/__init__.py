"""From settings or a user's configuration to the files that SUMO runs."""
