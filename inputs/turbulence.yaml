# Supersonic turbulence in isothermal gas, stirred at the scale of the box. The sound speed is 1,
# and the flow settles near Mach 3 after about one crossing.
constants: {mach: 3}

domain: {cells: [64, 64, 64]}
time: {end: 2/mach}

gas:
  eos: {isothermal: 1}
  density: 1
  driving:
    power: mach^3
    correlation_time: 0.5/mach
    modes: [1, 2]
    solenoidal: 1

output:
  history:
    sums:
      mach_squared: {value: density^2*(vx^2 + vy^2 + vz^2)/pressure}
      log_density_squared: {value: ln(density)^2}
  images:
    - {every: 0.25/mach, fields: [density, velocity_x]}
    - {every: 0.25/mach, fields: density, kind: projection}
