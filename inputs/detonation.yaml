# A detonation runs down a channel. Its shock heats the fuel until it burns, and the heat drives the
# shock, on average at the Chapman-Jouguet speed of 6.81. The flat front is unstable, and breaks into
# cells. Units are the cold gas's density and pressure, so that its temperature, p/density, is 1.
name: detonation
constants:
  heat: 50                # for each mass of fuel
  activation: 20
  rate: 16.45             # half the fuel has burnt about one unit behind the steady shock

domain:
  cells: [960, 160, 1]
  upper: [180, 30, 1]
  boundary: [[reflecting, outflow], reflecting, periodic]
time: {end: 24}

# Burnt gas at a high pressure starts it, from behind a crooked line.
define:
  burnt: x < 6 + 1.5*sin(2*pi*y/23)

gas:
  gamma: 1.2
  density: 1
  pressure: "burnt ? 70 : 1"

species:
  fuel: {fraction: "!burnt"}
  ash: {fraction: burnt}

reactions:
  - {equation: fuel -> ash, rate: rate, activation_temperature: activation, heat: heat}

output:
  directory: out
  snapshots: {every: 12}
  images:
    - {every: 4, fields: pressure, scale: linear, range: [0, 50]}
    - {every: 4, fields: fuel, scale: linear}
