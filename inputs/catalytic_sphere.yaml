# A catalytic sphere in a creeping flow. The stream brings A, the surface turns it into B, and B
# trails off in the wake, where it slowly decays. Units are the sphere's radius and the stream's speed.
name: catalytic_sphere
constants:
  peclet: 10              # speed x radius / diffusivity
  damkoehler: 5           # surface rate x radius / diffusivity

domain:
  cells: [96, 48, 48]
  lower: [-3, -3, -3]
  upper: [9, 3, 3]
  boundary: [[inflow, outflow], inflow, inflow]
  solid: r < 1
time: {end: 20}

# Stokes's flow around the sphere.
define:
  along: 1 - 3/(4*r) - 1/(4*r^3)
  radial: 3/4 * x * (1/r^5 - 1/r^3)
flow:
  velocity: [along + radial*x, radial*y, radial*z]

species:
  A: {density: 1, diffusivity: 1/peclet}
  B: {density: 0, diffusivity: 1/peclet}

reactions:
  - {equation: A -> B, rate: damkoehler/peclet, surface: true}
  - {equation: B -> 0, rate: 0.05}

output:
  directory: out
  snapshots: {every: 10}
  images:
    - {every: 5, fields: [A, B], scale: linear, range: [0, 1]}
