# The group game without each of its parts, on the paper's road.
strategies:
  mv-hcld: {}
  no game: {strategy: mv-hcld, group_game: false}
  no optimizer: {strategy: mv-hcld, group_optimizer: false}
  no calm approach: {strategy: mv-hcld, calm_s: 0}
seeds: 20
first_seed: 130001
trajectories: false
vary:
  traffic.vc: [0.55, 0.8]
