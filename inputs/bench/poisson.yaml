# The `poisson` benchmark: the potential of a Gaussian ball in a periodic cube, from zero until the
# rms residual has fallen by 1e8. The figure is the stage's time for each tenfold fall.
domain:
  cells: [512, 512, 512]
  lower: [-0.5, -0.5, -0.5]
  upper: [0.5, 0.5, 0.5]
time: {steps: 5, dt: 1e-6}

gas:
  density: 1e-6 + exp(-r^2/(2*0.05^2))
  pressure: 1e-6

gravity: {gas: true, mesh_tolerance: 1e-8, mesh_warm_start: false}

output: {snapshots: none}
