# The paper's game and the group game in the rush hour, with half the vehicles CAVs.
scenario: rush-hour
strategies: [noncooperative, ro-hcld, mv-hcld, pacing, pacing+mv-hcld]
seeds: 20
first_seed: 130001
trajectories: false
vary:
  traffic.cav_share: [0.5]
