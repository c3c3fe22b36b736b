# Magnetic beads in a viscous liquid, in a field that rotates in their plane. They form rods, which
# turn with the field until drag snaps them, and fold into small rafts.
#
#   constants.period=200     a slower field turns longer rods
constants:
  count: 200
  period: 20
  strength: 10

domain:
  cells: [24, 24, 1]
  lower: [-24, -24, -0.5]
  upper: [24, 24, 0.5]
  boundary: reflecting
time: {end: 100, max_dt: period/100}

particles:
  beads:
    random: {count: count, where: r < 20}
    radius: 0.5
    dipole: [1, 0, 0]

dipoles:
  external_field: [strength*cos(2*pi*t/period), strength*sin(2*pi*t/period), 0]
contacts: {particles: beads, friction: 0.1, restitution: 0}
thermostat: {kT: 0.01, friction: 1}

output:
  history: {every: 1}
  images:
    - {every: 12.5, fields: grains}
