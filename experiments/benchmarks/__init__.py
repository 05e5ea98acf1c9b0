"""Speed and memory. Each piece of work is timed beside a yardstick in the same run, so that the ratios travel."""
