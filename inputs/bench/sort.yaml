# The tile sort: 2^25 free particles in a periodic 256^3 grid, in tiles of 8^3 cells.
# The sort's cost is the stages `drift` and `sort`, less the same with constants.share=0.
constants:
  share: 0.01                                # of the particles change tile in a step; also try 0.07
  side: 256                                  # cells
  speed: "16 * (1 - (1 - share)^(1/3))"      # a speed uniform up to this leaves along an axis with
                                             # probability speed/16
domain:
  cells: [side, side, side]
  lower: [0, 0, 0]
  upper: [side, side, side]
  boundary: periodic
  tile: 8
time: {dt: 1, steps: 100}

particles:
  points:
    random: {count: 2 * side^3}
    velocity: ["speed * (2*uniform() - 1)", "speed * (2*uniform() - 1)", "speed * (2*uniform() - 1)"]

output:
  snapshots: none
  history: {every_steps: 100}
