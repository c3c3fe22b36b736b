# A drum turns about y, part filled with a mixture of two sizes. The bed rises with the wall and
# avalanches down its own slope, and the small grains sift to the core.
# The drum is a periodic slice of a long one. It takes three minutes on one core.
name: drum
seed: 1
units: {length: m, mass: kg, time: s}
constants:
  drum: 60 mm             # its radius
  length: 24 mm
  turning: 2*pi * 20/minute

domain:
  lower: [-drum, 0, -drum]
  upper: [drum, length, drum]
  boundary: [outflow, periodic, outflow]
time: {end: 9 s}

particles:
  large: {random: {count: 300}, radius: 3 mm, density: 2500 kg/m^3}
  small: {random: {count: 1200}, radius: 1.6 mm, density: 2500 kg/m^3}

gravity: {external: [0, 0, -9.81 m/s^2]}

contacts:
  particles: [large, small]
  friction: 0.5
  restitution: 0.5
  pairs:
    - {materials: [large, shell], friction: 0.9}
    - {materials: [small, shell], friction: 0.9}
  walls:
    shell:
      cylinder: {axis: [0, 1, 0], radius: drum}
      velocity: [-turning*z, 0, turning*x]

output:
  snapshots: {every: 3 s}
  history: {every: 0.1 s}
  images:
    - {every: 1.5 s, fields: [grains, grain_speed], kind: projection, axis: y}
