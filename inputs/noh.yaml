# Noh's implosion, in one octant: cold gas falls on the origin at unit speed, and stops behind a
# shock that moves out at 1/3, at density 64. The run ends before the outer faces, which hold their
# first state, can make themselves felt at the shock.
domain:
  cells: [96, 96, 96]
  boundary: [[reflecting, inflow], [reflecting, inflow], [reflecting, inflow]]
time: {end: 0.7}

gas:
  gamma: 5/3
  density: 1
  velocity: [-x/r, -y/r, -z/r]
  pressure: 1e-6

output:
  images:
    - {fields: [density], at: 0}
