description: >-
  The two ResNet-18 rows on CIFAR of Wang and Wang's Table 1, at their settings and for their 200
  epochs, with the Group-DRO of their release too. Each ratio has seeds of its own.
shared:
  dataset: [cifar-concat, cifar-watermark]
  model: resnet18
  weights: torchvision
  method: [erm, separability, group-dro, group-dro-memoryless]
  epochs: 200
  batch_size: 1024
  lr: 0.001
  momentum: 0.9
  weight_decay: 0.0005
  selection: last
grids:
  - {zeta: 0.999, seed: [0, 8, 16]}
  - {zeta: 0.998, seed: [1, 9, 17]}
  - {zeta: 0.995, seed: [2, 10, 18]}
  - {zeta: 0.99, seed: [3, 11, 19]}
  - {zeta: 0.98, seed: [4, 12, 20]}
  - {zeta: 0.95, seed: [5, 13, 21]}
  - {zeta: 0.9, seed: [6, 14, 22]}
  - {zeta: 0.8, seed: [7, 15, 23]}
