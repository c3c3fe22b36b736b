# The `gravity` benchmark: 2^24 equal bodies in a Plummer sphere, with G = M = 1. The figure is the
# time of the gravity stage: sort, build and walk, with the potential.
#
#   gravity.tolerance=2e-4        the accurate setting, for an rms error under 5.4e-5
#   gravity.error_sample=32768    adds the errors against the direct sum to the history
constants: {scale: 3*pi/16}

domain:
  lower: [-64, -64, -64]
  upper: [64, 64, 64]
  boundary: outflow
time: {steps: 9, dt: 1/128}

particles:
  bodies:
    plummer: {count: 2^24, radius: scale, total_mass: 1, cutoff: 100*scale}

gravity:
  mutual: tree
  softening: 0.01
  tolerance: 2.2e-3             # for an rms error under 1.1e-3: this sphere is an easy system

output: {snapshots: none}
