"""The merge benchmark of the BQDOM paper, and training and evaluating policies on it. Only `learners` needs JAX."""
