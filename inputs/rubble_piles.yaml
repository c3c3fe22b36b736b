# Two rubble piles, held together by their own gravity alone, meet off centre at twice their escape
# speed. They smear into a spinning bar, whose shape friction then keeps.
name: rubble_piles
seed: 1
units: {length: km, mass: kg, time: hour}
constants:
  pile: 1 km              # its radius
  boulder: 90 m           # the mean radius
  speed: 0.8 m/s          # of each pile
  miss: 0.35 km           # half the distance between their paths

domain:
  lower: [-4 km, -4 km, -4 km]
  upper: [4 km, 4 km, 4 km]
  boundary: outflow       # what flies this far is removed
time: {end: 6 hour}

particles:
  # Jitter and a spread of sizes keep the piles from behaving as crystals.
  left:
    lattice:
      kind: fcc
      spacing: 2.35*boulder
      jitter: 0.04*boulder
      where: "(x + 1.5*pile)^2 + (y + miss)^2 + z^2 < pile^2"
    radius: boulder * (0.9 + 0.2*uniform())
    density: 2700 kg/m^3
    velocity: [speed, 0, 0]
  right:
    lattice:
      kind: fcc
      spacing: 2.35*boulder
      jitter: 0.04*boulder
      where: "(x - 1.5*pile)^2 + (y - miss)^2 + z^2 < pile^2"
    radius: boulder * (0.9 + 0.2*uniform())
    density: 2700 kg/m^3
    velocity: [-speed, 0, 0]

gravity: {mutual: tree}

contacts:
  particles: [left, right]
  friction: 0.6
  restitution: 0.5

output:
  snapshots: {every: 1 hour}
  history: {every: 0.1 hour}
  images:
    - {every: 0.5 hour, fields: grains, kind: projection, axis: z}
