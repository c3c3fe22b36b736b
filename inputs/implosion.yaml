# The implosion of Liska and Wendroff (2003): a shock runs into a corner of a closed box and drives a
# jet along the diagonal. The jet stays on it only if the code treats x and y exactly alike.
domain:
  cells: [200, 200, 1]
  upper: [0.3, 0.3, 1]
  boundary: reflecting
time: {end: 2.5}

define: {inside: "x + y < 0.15 + 1e-9"}

gas:
  gamma: 1.4
  density: "inside ? 0.125 : 1"
  pressure: "inside ? 0.14 : 1"

output:
  images:
    - {every: 0.5, fields: [density]}
