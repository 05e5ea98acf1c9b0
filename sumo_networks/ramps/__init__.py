"""On-ramps in any network: `detect` finds them, and `survey` measures each into a `site`."""
