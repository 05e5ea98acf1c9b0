# Two hours at 2,106 veh/h/lane, which is 8 to 9% more than the merge carries just before it breaks down.
scenario: rush-hour
strategies: [noncooperative, pacing]
seeds: 10
first_seed: 110001
trajectories: false
vary:
  scenario:
    - {traffic.lane_capacity_vph: 2106, traffic.profile: [[0, 1], [7200, 1]]}
