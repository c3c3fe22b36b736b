# A warm cloud in a hot wind at Mach 1.3. The wind flattens the cloud, shreds it and carries it off, and
# the window follows, so a short box holds it throughout. History's window_offset says how far it has gone.
units: {length: pc, mass: Msun, time: Myr}
constants:
  cloud_radius: 5 pc
  contrast: 100
  wind_speed: 200 km/s
  crushing_time: sqrt(contrast)*cloud_radius/wind_speed
define:
  # A rough edge breaks the symmetry.
  inside: "r < cloud_radius*(0.95 + 0.1*uniform())"

domain:
  cells: [128, 48, 48]
  lower: [-40 pc, -24 pc, -24 pc]
  upper: [88 pc, 24 pc, 24 pc]
  boundary: [[inflow, outflow], outflow, outflow]
  window: {axis: x, follow: cloud}
time: {end: 4*crushing_time}

gas:
  density: "0.01*m_H/cm^3 * (inside ? contrast : 1)"
  velocity: ["inside ? 0 : wind_speed", 0, 0]
  temperature: "inside ? 1e6/contrast : 1e6"

species:
  cloud: {fraction: inside}

output:
  history:
    sums:
      dense_mass: {value: density, where: density > 0.1*m_H/cm^3}
  images:
    - {every: 0.5*crushing_time, fields: [density, cloud], kind: projection, axis: z}
    - {every: 0.5*crushing_time, fields: temperature, axis: z}
