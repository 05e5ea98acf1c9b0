# Every strategy that runs at the usual step, on the three rush hours.
strategies:
  [noncooperative, pacing, mv-hcld, pacing+mv-hcld, learned-pacing, alinea, hero, vsl, optimal-fifo, adaptive-acc,
   anticipatory, ro-hcld, iuo-cld, speed-matching, fifo]
seeds: 20
first_seed: 110001
trajectories: false
vary:
  scenario: [rush-hour, rush-hour-3-lanes, corridor]
