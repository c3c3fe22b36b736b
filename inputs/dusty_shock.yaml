# A Mach 3 shock runs into a dense cloud that carries dust of two sizes. Fine grains go with the gas
# into the cloud's tail; coarse ones lag, fall out of its front and are blown round it.
# Units are the cloud's radius, and the density and sound speed of the still gas around it.
name: dusty_shock
seed: 1
constants:
  gamma: 5/3
  mach: 3
  contrast: 8             # the cloud's density
  dust_to_gas: 0.3        # in the cloud, for each size
  grains: 15000           # particles of each size
  depth: 1                # of the box, along its unused axis
  particle_mass: dust_to_gas * contrast * pi * depth / grains
  # The gas behind the shock, by the Rankine-Hugoniot conditions.
  squeeze: (gamma + 1) * mach^2 / ((gamma - 1) * mach^2 + 2)
  wind: mach * (1 - 1/squeeze)
  jump: (2 * gamma * mach^2 - gamma + 1) / (gamma + 1)

domain:
  cells: [384, 160, 1]
  lower: [-2, -2.5, -depth/2]
  upper: [10, 2.5, depth/2]
  boundary: [[inflow, outflow], periodic, periodic]
time: {end: 5}

define:
  shocked: "x < -1.5"
  cloud: "x^2 + y^2 < 1"

gas:
  gamma: gamma
  density: "shocked ? squeeze : cloud ? contrast : 1"
  velocity: ["shocked ? wind : 0", 0, 0]
  pressure: "(shocked ? jump : 1) / gamma"

particles:
  # Each particle is a swarm: `mass` is the swarm's, and `radius` that of one grain in it.
  dust:
    random: {count: grains, where: cloud}
    mass: particle_mass
    radius: 2e-5
  grit:
    random: {count: grains, where: cloud}
    mass: particle_mass
    radius: 2e-3

# In the still cloud the stopping times are 0.023 and 2.3.
drag: {particles: [dust, grit], law: epstein, grain_density: 4000}

output:
  directory: out
  snapshots: {every: 2.5}
  images:
    - {every: 1, fields: density, scale: log, range: [1, 40], particles: false}
    - {every: 1, fields: pressure}      # with the grains, in one colour for each size
    - {every: 1, fields: particles, scale: log}
