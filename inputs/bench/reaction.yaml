# The `reaction` benchmark: A + B -> C, not stiff, in every cell. A step uses up about 1% of A.
define: {wave: "0.5 * sin(2*pi*(x + y + z))"}

domain:
  cells: [512, 512, 512]
time: {steps: 20, dt: 0.01}

species:
  A: {density: 1 + wave}
  B: {density: 2 - wave}
  C: {density: 0}

reactions:
  - {equation: A + B -> C, rate: 0.5}

output: {snapshots: none}
