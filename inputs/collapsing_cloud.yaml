# A cold, turning cloud falls in on itself, flattens into a disc and gathers into two clumps. Its gas
# is nearly isothermal. Units are the cloud's radius and mass, with G = 1; a free fall takes 0.99.
# It ends as the Jeans length nears four cells. To follow it further, add cells or `sinks`.
name: collapsing_cloud
constants:
  height: 0.8             # its radius along z
  cloud: 3/(4*pi*height)  # its mean density
  contrast: 100           # to the hot gas around it, at the same pressure
  thermal: 0.1            # 3PV/2 and the rotational energy, over a sphere's binding energy, 3/5
  rotational: 0.25
  spin: sqrt(3*rotational)

domain:
  cells: [64, 64, 48]
  lower: [-1.2, -1.2, -0.9]
  upper: [1.2, 1.2, 0.9]
  boundary: outflow
time: {end: 0.9}

define:
  inside: "x^2 + y^2 + (z/height)^2 < 1"
  bar: 1 + 0.2*cos(2*atan2(y, x))

gas:
  gamma: 1.001
  density: "inside ? cloud*bar : cloud/contrast"
  velocity: ["inside ? -spin*y : 0", "inside ? spin*x : 0", 0]
  pressure: 0.4*thermal*cloud

gravity: {gas: true}

output:
  history: {every: 0.05}
  images:
    - {every: 0.2, fields: density, kind: projection, axis: z, scale: log}
    - {every: 0.2, fields: [density, potential], axis: y}
