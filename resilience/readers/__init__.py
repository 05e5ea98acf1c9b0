"""Trajectory files: the plain table, SUMO's FCD and NGSIM. Each reader ends in Tracks."""
