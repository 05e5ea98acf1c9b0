"""Learning against SUMO: two environments, the process in which each runs its `episodes`, and a training."""
