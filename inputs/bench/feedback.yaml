# The `feedback` benchmark: every star has one hybrid supernova in every step. They are scattered, or
# with constants.clustered=1 and constants.stars=1e4 they form a Gaussian cluster 8 cells wide.
# The steps are too short for the gas to move, and the stars are heavy enough for the ejecta.
units: {length: pc, mass: Msun, time: Myr}
constants: {stars: 1e5, clustered: 0, side: 512}

domain:
  cells: [side, side, side]
  lower: [-4*side, -4*side, -4*side]
  upper: [4*side, 4*side, 4*side]
time: {steps: 1, dt: 1e-8}

gas:
  density: 1.4*m_H/cm^3
  temperature: 8000

particles:
  stars:
    random:
      count: stars
      where: "!clustered || r < 5*64"
      weight: "clustered ? exp(-r^2/(2*64^2)) : 1"
    mass: 1000

feedback: {particles: stars, rate: once}
output: {snapshots: none}
