# Sod's shock tube: a rarefaction runs left, a contact and a shock run right.
# Between the outer waves the pressure is 0.30313 and the velocity 0.92745.
domain:
  cells: [400, 1, 1]
  boundary: outflow
time: {end: 0.2}

gas:
  gamma: 1.4
  density: "x < 0.5 ? 1 : 0.125"
  pressure: "x < 0.5 ? 1 : 0.1"

output:
  images:
    - {fields: [density, velocity_x, pressure]}
