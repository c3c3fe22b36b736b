# The `bed` benchmark: close-packed layers of grains settle in a box. The figure is the time of a
# whole step. The bed must end at rest, with its weight on the floor and the walls.
#
#   constants.grains=1e5      the smaller bed
#   constants.layers=120 time='{end: 4, dt: 0.005}' contacts.sweeps='[64, 12]'      a deeper one
constants:
  grains: 1e6
  layers: 30
  a: 1.02                       # between neighbours, in diameters
  n: ceil(sqrt(grains/layers))  # grains along a side
  side: (n + 0.5)*a
  rise: a/sqrt(2)               # from layer to layer

# The lattice below has sites every half spacing; these count them.
define:
  i: floor(2*x/a + 0.5) - 1
  j: floor(2*y/a + 0.5) - 1
  k: floor((z - a/2)/rise + 0.5)

domain:
  lower: [-a/4, -a/4, a/2 - 1.5*rise]
  upper: [side + a/4, side + a/4, layers*rise + 4]
  boundary: outflow
time: {steps: 300, dt: 0.01}

particles:
  grains:
    lattice:
      spacing: [a/2, a/2, rise]
      where: "min(i, j) >= 0 && max(i, j) < 2*n && k >= 0 && mod(i + k, 2) == 0 && mod(j + k, 2) == 0
              && (k*n + floor(j/2))*n + floor(i/2) < grains"
      jitter: 0.005
    radius: 0.5
    mass: 1

gravity: {external: [0, 0, -10]}

contacts:
  particles: grains
  friction: 0.3
  restitution: 0.2
  walls:
    floor: {plane: {normal: [0, 0, 1]}}
    left: {plane: {normal: [1, 0, 0]}}
    front: {plane: {normal: [0, 1, 0]}}
    right: {plane: {point: [side, 0, 0], normal: [-1, 0, 0]}}
    back: {plane: {point: [0, side, 0], normal: [0, -1, 0]}}

output:
  snapshots: none
  history: {every_steps: 100}
