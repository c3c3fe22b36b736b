# A cold, slowly turning cloud falls in on itself, flattens into a disc and fragments. Its gas is
# nearly isothermal. Units are the cloud's radius and mass, with G = 1; a free fall takes 1.11.
# Once a clump is a few cells wide the grid no longer follows it: see `star_formation`.
name: collapsing_cloud
constants:
  cloud: 3/(4*pi)         # its density
  contrast: 100           # to the hot gas around it, at the same pressure
  thermal: 0.12           # the cloud's thermal and rotational energy, over its binding energy
  rotational: 0.16
  spin: sqrt(3*rotational)

domain:
  cells: [64, 64, 48]
  lower: [-1.2, -1.2, -0.9]
  upper: [1.2, 1.2, 0.9]
  boundary: outflow
time: {end: 1.7}

define:
  inside: "x^2 + y^2 + (z/0.8)^2 < 1"
  bar: 1 + 0.2*cos(2*atan2(y, x))

gas:
  gamma: 1.1
  density: "inside ? cloud*bar/0.8 : cloud/contrast"
  velocity: ["inside ? -spin*y : 0", "inside ? spin*x : 0", 0]
  pressure: 0.4*thermal*cloud

gravity: {gas: true}

output:
  history: {every: 0.05}
  images:
    - {every: 0.25, fields: density, kind: projection, axis: z, scale: log}
    - {every: 0.25, fields: [density, potential], axis: y}
