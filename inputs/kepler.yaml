# Two bodies on an ellipse, for five periods. Without `units`, G is 1, and the period is
# 2 pi sqrt(axis^3 / total). Each snapshot is a whole period on, so all show the same state.
constants:
  heavy: 3
  light: 1
  axis: 1                       # the semi-major axis of their separation
  eccentricity: 0.6
  total: heavy + light
  period: 2*pi*sqrt(axis^3/total)
  # They start at their furthest apart.
  apart: axis*(1 + eccentricity)
  speed: sqrt(total/axis * (1 - eccentricity)/(1 + eccentricity))

domain:
  lower: [-2*axis, -2*axis, -2*axis]
  upper: [2*axis, 2*axis, 2*axis]
  boundary: outflow
time:
  end: 5*period
  dt: period/1000               # with no softening, nothing else limits the step

particles:
  pair:
    list:
      - mass: heavy
        position: [-apart*light/total, 0, 0]
        velocity: [0, -speed*light/total, 0]
      - mass: light
        position: [apart*heavy/total, 0, 0]
        velocity: [0, speed*heavy/total, 0]

gravity: {mutual: direct}

output:
  snapshots: {every: period}
