# The Sedov-Taylor blast: unit energy, let go at a point in cold gas of unit density. The shock is at
# R = 1.15167 t^0.4, and 28.3% of the energy is kinetic.
domain:
  cells: [64, 64, 64]
  lower: [-0.5, -0.5, -0.5]
  upper: [0.5, 0.5, 0.5]
  boundary: outflow
time:
  end: 0.08

gas:
  gamma: 5/3
  density: 1
  # A Gaussian ball of heat, of width 0.02, whose integral is 1.
  pressure: "1e-5 + 2/3 * exp(-r^2/(2*0.02^2)) / (2*pi*0.02^2)^1.5"

output:
  images:
    - {every: 0.02, fields: [density, pressure]}
