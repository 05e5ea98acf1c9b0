# Pacing with other drivers, with little to see, and with little or nothing to win.
scenario: rush-hour
strategies: [noncooperative, pacing]
seeds: 10
first_seed: 110001
trajectories: false
vary:
  scenario:
    - {traffic.hdv: {model: Krauss, headway_s: 1.2, sigma: 0.7}}
    - {channel: {sees_humans: false, delay_s: 0.5, loss: 0.2}}
    - {traffic.hdv: {model: W99}}
    - {traffic.vc: 0.7}
    # SUMO's default drivers, and demand to match
    - traffic.hdv:
        {model: Krauss, headway_s: 1, max_accel_mps2: 2.6, max_decel_mps2: 4.5, speed_deviation: 0.1, length_m: 5}
      traffic.lane_capacity_vph: 2500
    - incident
    - weave
