# Pacing on corridors that it was not made on, with every kind of bottleneck and four driver models.
strategies: [noncooperative, pacing]
seeds: 2
first_seed: 110001
trajectories: false
vary:
  scenario:
    [random-corridor-301, random-corridor-302, random-corridor-303, random-corridor-304,
     random-corridor-305, random-corridor-306, random-corridor-307, random-corridor-308,
     random-corridor-309, random-corridor-310, random-corridor-311, random-corridor-312,
     random-corridor-313, random-corridor-314, random-corridor-315, random-corridor-316,
     random-corridor-317, random-corridor-318, random-corridor-319, random-corridor-320,
     random-corridor-321, random-corridor-322, random-corridor-323, random-corridor-324,
     random-corridor-325, random-corridor-326, random-corridor-327, random-corridor-328,
     random-corridor-329, random-corridor-330, random-corridor-331, random-corridor-332,
     random-corridor-333, random-corridor-334, random-corridor-335, random-corridor-336,
     random-corridor-337, random-corridor-338, random-corridor-339, random-corridor-340,
     random-corridor-341, random-corridor-342, random-corridor-343, random-corridor-344]
