# The group game on the paper's road. Rescore it with --reaction 1.5,2,2.5.
strategies: [noncooperative, anticipatory, mv-hcld]
seeds: 20
first_seed: 130001
vary:
  traffic.vc: [0.55, 0.8]
