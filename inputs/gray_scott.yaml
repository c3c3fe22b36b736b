# Gray-Scott patterns. U is fed and V is drained everywhere, and V makes more of itself from U. Since
# U diffuses the faster, a few seeds of V grow into a maze. For spots that divide like cells, try
# constants.feed=0.03 constants.kill=0.062.
name: gray_scott
seed: 1
constants: {feed: 0.037, kill: 0.06}

domain:
  cells: [192, 192, 1]
  lower: [-0.75, -0.75, 0]
  upper: [0.75, 0.75, 1]
time: {end: 6000, max_dt: 1, cfl: 0.7}

define:
  seeded: "x^2 + y^2 < 0.08^2 || (x - 0.4)^2 + (y - 0.3)^2 < 0.05^2 || abs(x + 0.35) + abs(y + 0.4) < 0.08"

species:
  U: {density: "seeded ? 0.5 : 1", diffusivity: 2e-5}
  V: {density: "seeded ? 0.25 * (0.9 + 0.2*uniform()) : 0", diffusivity: 1e-5}

reactions:
  - {equation: U + 2 V -> 3 V, rate: 1}
  - {equation: 0 <-> U, rate: [feed, feed]}
  - {equation: V -> 0, rate: feed + kill}

output:
  directory: out
  snapshots: {every: 3000}
  images:
    - {every: 1000, fields: V, scale: linear, range: [0, 0.4]}
