# A turbulent dynamo. Subsonic stirring winds up a weak field that has no net flux. The history's
# gas_magnetic grows exponentially, the faster the finer the grid, until the field resists the flow.
constants:
  mach: 0.5
  seed_field: 1e-3

domain: {cells: [48, 48, 48]}
time: {end: 10/mach}

gas:
  eos: {isothermal: 1}
  density: 1
  magnetic_field: [seed_field*sin(2*pi*y), seed_field*sin(2*pi*z), seed_field*sin(2*pi*x)]
  driving:
    power: mach^3
    correlation_time: 0.5/mach

output:
  history: {every: 0.1/mach}
  images:
    - {every: 2/mach, fields: [velocity_x, magnetic_x]}
