# The group game on three lanes with trucks, on a short acceleration lane, and over a lossy channel.
scenario: rush-hour
strategies: [noncooperative, mv-hcld]
seeds: 20
first_seed: 130001
trajectories: false
vary:
  scenario:
    - rush-hour-3-lanes
    - {road.acceleration_lane_m: 120}
    - {channel: {delay_s: 0.5, loss: 0.2}}
  traffic.cav_share: [0.5]
