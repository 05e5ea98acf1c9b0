"""The built-in road: its network, its demand, and the bundled scenarios."""
