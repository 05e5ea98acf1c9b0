# The sensitivity study of the RO-HCLD paper (its Figures 13 and 14), for the group game.
strategies: [noncooperative, mv-hcld]
seeds: 15
first_seed: 130001
trajectories: false
vary:
  traffic.cav_share: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
  hcld.eta: [0.3, 0.6, 0.9]
