# The Kelvin-Helmholtz instability of two smooth shear layers. While it is small, a ripple of
# wavenumber k on a layer U tanh(y/a) grows at most at 0.1897 U/a, where k a = 0.4446 (Michalke 1964);
# compressibility slows it by about the square of the Mach number.
constants:
  U: 1
  k: 2*pi
  a: 0.4446/k
  mach: 0.2
  ripple: 1e-4

domain:
  cells: [128, 256, 1]
  lower: [0, -1, 0]
  upper: [1, 1, 1]
time: {end: 5}

define: {height: "(abs(y) - 0.5)/a"}      # above the nearer layer, in its widths

gas:
  gamma: 1.4
  density: 1
  velocity: ["U*tanh(height)", "ripple * sin(k*x) * exp(-height^2/4)", 0]
  pressure: (U/mach)^2/1.4

output:
  images:
    - {every: 1, fields: [velocity_x, pressure]}
