# The `gas` benchmark: a sound wave along the diagonal of a periodic cube, with default settings.
constants: {amplitude: 0.05, gamma: 5/3}
define: {wave: "amplitude * sin(2*pi*(x + y + z))"}

domain:
  cells: [512, 512, 512]
time: {steps: 40}

gas:
  gamma: gamma
  density: 1 + wave
  velocity: [wave/sqrt(3), wave/sqrt(3), wave/sqrt(3)]
  pressure: 1/gamma + wave      # the speed of sound is 1

output: {snapshots: none}
