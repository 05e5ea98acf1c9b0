# Pacing on roads that it was not made on: lanes, lengths, limits, drivers and trucks are drawn at random.
strategies: [noncooperative, pacing]
seeds: 1
trajectories: false
vary:
  scenario:
    [random-1, random-2, random-3, random-4, random-5, random-6, random-7, random-8,
     random-9, random-10, random-11, random-12, random-13, random-14, random-15, random-16,
     random-17, random-18, random-19, random-20, random-21, random-22, random-23, random-24]
