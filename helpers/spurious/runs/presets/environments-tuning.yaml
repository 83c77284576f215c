description: >-
  The search behind the other settings of environments-cpu, on a seed that it does not use. Only
  validation accuracy is read from it.
shared:
  dataset: colored-mnist-2
  seed: 100
grids:
  - {method: irm, options: {penalty_weight: [10, 100, 1000]}}
  - {method: eiil, options: {penalty_weight: [10, 100, 1000], reference_epochs: 1}}
  - method: vae-eiil
    options: {penalty_weight: [10, 100, 1000], classifier_weight: 300, spurious_dims: 3}
  - {method: zin, epochs: 5, options: {penalty_weight: [10, 100, 10000], warmup: 0.2, splitter_lr: 0.01}}
  - {method: zin, epochs: 10, options: {penalty_weight: [100, 10000], warmup: 0.5, splitter_lr: 0.01}}
  - {method: disent, lr: [0.0003, 0.001]}
  - {dataset: colored-mnist-1, method: zin, options: {splitter_lr: [0.001, 0.01, 0.1]}}
  - {dataset: colored-mnist-1, method: disent, lr: [0.001, 0.01, 0.03]}
