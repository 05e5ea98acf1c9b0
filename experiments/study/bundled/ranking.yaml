# Every strategy that runs at the usual 0.5 s step, on the paper's road.
strategies: [noncooperative, iuo-cld, ro-hcld, mv-hcld, speed-matching, fifo, alinea, anticipatory]
seeds: 20
vary:
  traffic.vc: [0.55, 0.8]
