# Two star clusters, one twice as heavy as the other, swing past each other, lose their orbit's
# energy to their stars, and merge. Each is a set of its own, so the snapshots show how they mix.
#
# On several ranks, the tree shares out the stars evenly wherever they are in the box:
#   mpirun -n 8 starsilt inputs/merger.yaml constants.stars=3e6
units: {length: pc, mass: Msun, time: Myr}
constants:
  stars: 9000
  total: 1.5e5 Msun
  apart: 24 pc
  speed: 0.5*sqrt(G*total/apart)  # half that of a circular orbit

domain:
  lower: [-60 pc, -60 pc, -60 pc] # a star that leaves the box is removed, and tallied
  upper: [60 pc, 60 pc, 60 pc]
  boundary: outflow
time: {end: 24 Myr}

particles:
  major:
    plummer:
      count: floor(2*stars/3)
      total_mass: 2*total/3
      radius: 3 pc
      cutoff: 15 pc
      center: [-apart/3, 0, 0]
      velocity: [0, -speed/3, 0]
  minor:
    plummer:
      count: floor(stars/3)
      total_mass: total/3
      radius: 2.4 pc
      cutoff: 12 pc
      center: [2*apart/3, 0, 0]
      velocity: [0, 2*speed/3, 0]

gravity:
  mutual: tree
  softening: 0.2 pc

output:
  snapshots: {every: 4 Myr}
  images:
    - {every: 4 Myr, kind: projection, axis: z}
