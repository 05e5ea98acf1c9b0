"""Commands on what users already have: a network, a recording, a running SUMO."""
