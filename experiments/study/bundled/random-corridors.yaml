# Pacing on corridors that it was not made on, with every kind of bottleneck and four driver models.
strategies: [noncooperative, pacing]
seeds: 2
first_seed: 70001
trajectories: false
vary:
  scenario:
    [random-corridor-201, random-corridor-202, random-corridor-203, random-corridor-204,
     random-corridor-205, random-corridor-206, random-corridor-207, random-corridor-208,
     random-corridor-209, random-corridor-210, random-corridor-211, random-corridor-212,
     random-corridor-213, random-corridor-214, random-corridor-215, random-corridor-216,
     random-corridor-217, random-corridor-218, random-corridor-219, random-corridor-220,
     random-corridor-221, random-corridor-222, random-corridor-223, random-corridor-224,
     random-corridor-225, random-corridor-226, random-corridor-227, random-corridor-228,
     random-corridor-229, random-corridor-230, random-corridor-231, random-corridor-232,
     random-corridor-233, random-corridor-234, random-corridor-235, random-corridor-236,
     random-corridor-237, random-corridor-238, random-corridor-239, random-corridor-240,
     random-corridor-241, random-corridor-242, random-corridor-243, random-corridor-244]
