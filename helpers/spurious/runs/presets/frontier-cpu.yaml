description: >-
  separability-plus against every method that uses group labels, ERM and JTT. Each learning rate
  has its method's best worst-group validation accuracy in frontier-tuning.
shared:
  dataset: [cifar-watermark, cifar-concat]
  model: small-cnn
  zeta: [0.999, 0.99, 0.9]
  seed: [10, 11, 12, 13, 14]
  epochs: 10
  selection: best-validation-worst-group
grids:
  - {method: separability-plus, lr: 0.003}
  - {method: [erm, separability, group-dro, group-dro-memoryless, reweight], lr: 0.001}
  - {method: subsample, lr: 0.03}
  - {method: [jtt, dfr], lr: 0.01}
