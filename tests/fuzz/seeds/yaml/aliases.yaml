---
domain: {lower: [&low -2, *low, *low], boundary: [periodic, outflow, [reflecting, outflow]]}
time: {steps: !!int 3}
particles:
  one: &set
    plummer: {count: 10, radius: 0.1, total_mass: 1}
  two:
    <<: *set
    birth_time: >
      -uniform()
