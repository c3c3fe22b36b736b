# A silo empties through a conical hopper: the benchmark of Dosta et al. (2024), with its large orifice.
# The grains fall in and settle, the plug is pulled, and `grains_count` in the history then falls at
# a steady rate. It is a job for a GPU.
#
#   constants.orifice=40*mm                        the benchmark's other silo
#   constants.grains=5000 constants.barrel=40*mm constants.orifice=30*mm time.end=1.5
#                                                  a small one, for a CPU
name: silo
seed: 1
units: {length: m, mass: kg, time: s}
constants:
  grains: 1e5
  size: 4 mm              # a grain's diameter
  barrel: 100 mm          # its radius
  orifice: 60 mm          # its diameter
  opening: 0.7 s
  cone: barrel - orifice/2                        # its height, at 45 degrees
  top: cone + grains*size^3/6 / barrel^2 / 0.28   # the grains start loose, filling 0.28

define:
  out: sqrt(x^2 + y^2) - orifice/2    # beyond the orifice's rim

domain:
  lower: [-barrel, -barrel, -5*size]
  upper: [barrel, barrel, top + 5*size]
  boundary: outflow
time: {end: opening + 3.5*s}

particles:
  grains:
    random: {count: grains, where: "z < top"}
    radius: size/2
    density: 2500 kg/m^3

gravity: {external: [0, 0, -9.81 m/s^2]}

contacts:
  particles: grains
  friction: 0.3
  restitution: 0.5
  pairs:
    - {materials: [grains, steel], friction: 0.2, restitution: 0.4}
  walls:
    barrel: {cylinder: {axis: [0, 0, 1], radius: barrel}, material: steel}
    # The nearest point is on the slope, on the rim, or on the flat underside.
    hopper:
      distance: "z > 0 && z > -out ? (z - out)/sqrt(2) : out < 0 ? sqrt(out^2 + z^2) : -z"
      material: steel
    plug: {plane: {normal: [0, 0, 1]}, material: steel, until: opening}

output:
  history: {every: 0.05 s}
  images:
    - {every: 0.5 s, fields: grain_speed, axis: y, at: 0, range: [0, 0.5 m/s]}
