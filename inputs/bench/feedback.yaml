# The `feedback` benchmark: in each of five steps a fifth of the stars have a hybrid supernova. They
# are scattered, or with constants.clustered=1 they form a Gaussian cluster with a width of 8 cells.
units: {length: pc, mass: Msun, time: Myr}
constants: {events: 1e5, clustered: 0, side: 512, cell: 8 pc, dt: 1e-8}

domain:
  cells: [side, side, side]
  lower: [-side*cell/2, -side*cell/2, -side*cell/2]
  upper: [side*cell/2, side*cell/2, side*cell/2]
time: {steps: 5, dt: dt}        # too short for the gas to move

gas:
  density: 1.4*m_H/cm^3
  temperature: 8000

particles:
  stars:
    random:
      count: 5*events
      weight: "clustered ? exp(-r^2/(2*(8*cell)^2)) : 1"
    mass: 1000
    birth_time: (floor(5*uniform()) - 0.5) * dt

feedback: {particles: stars, rate: once}
output: {snapshots: none}
