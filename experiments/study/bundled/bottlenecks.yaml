# Pacing at each kind of bottleneck that loses capacity when it breaks down.
scenario: rush-hour
strategies: [noncooperative, pacing]
seeds: 20
first_seed: 110001
trajectories: false
vary:
  scenario:
    - rush-hour
    - rush-hour-3-lanes
    - corridor
    - lane-drop
    - work-zone
    # Another on-ramp 700 m upstream
    - road.sections:
        [{length_m: 2300}, {kind: on, length_m: 250, share: 0.07}, {length_m: 450},
         {kind: on, length_m: 250, share: 0.165}, {length_m: 800}]
      traffic.lane_capacity_vph: 1780
    # Long headways, and demand to match
    - {traffic.hdv.headway_s: 1.8, traffic.lane_capacity_vph: 1480}
