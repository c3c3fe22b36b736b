# A sound wave along the diagonal of a periodic cube, for one period. It should end as it began, with
# an error that falls as the square of the cell size.
constants: {amplitude: 1e-6, gamma: 5/3}
define: {wave: "amplitude * sin(2*pi*(x + y + z))"}

domain:
  cells: [64, 64, 64]
time: {end: 1/sqrt(3)}

gas:
  gamma: gamma
  density: 1 + wave
  velocity: [wave/sqrt(3), wave/sqrt(3), wave/sqrt(3)]
  pressure: 1/gamma + wave      # the speed of sound is 1
