description: >-
  Four settings of each method in frontier-cpu, on a seed that it does not use. Only worst-group
  validation accuracy is read from it.
shared:
  dataset: [cifar-watermark, cifar-concat]
  model: small-cnn
  zeta: 0.99
  seed: 300
  epochs: 10
  selection: best-validation-worst-group
  lr: 0.003
grids:
  - {method: [erm, reweight, subsample, dfr], lr: [0.001, 0.003, 0.01, 0.03]}
  - method: [separability, group-dro, group-dro-memoryless, jtt, separability-plus]
    lr: [0.001, 0.003, 0.01]
  - {method: separability, options: {weight: 0.3}}
  - {method: [group-dro, group-dro-memoryless], options: {eta: 0.1}}
  - {method: jtt, options: {copies: 10}}
  - {method: separability-plus, options: {weight: 0.3}}
