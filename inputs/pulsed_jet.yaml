# A dense jet at Mach 10 enters through the left face. Its speed pulses, so fast gas catches up with
# slow gas and forms a chain of knots, as in the jets of young stars. Units are the jet's radius and
# the speed of sound outside it.
constants: {speed: 10, period: 0.8}
define: {nozzle: "hypot(y, z) < 1"}

domain:
  cells: [144, 48, 48]
  lower: [0, -6, -6]
  upper: [36, 6, 6]
  boundary: [[inflow, outflow], outflow, outflow]
time: {end: 4.5}

gas:
  density: 1
  pressure: 0.6
  inflow:
    density: "nozzle ? 5 : 1"
    velocity: ["nozzle ? speed*(1 + 0.3*sin(2*pi*t/period)) : 0", 0, 0]

output:
  images:
    - {every: 0.5, fields: density, axis: z, scale: log}
