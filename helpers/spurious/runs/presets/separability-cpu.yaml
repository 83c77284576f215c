description: >-
  Wang and Wang's Table 1 at a size for two cores: both CIFAR sets, a small CNN for 15 epochs at
  all eight ratios, and pretrained ResNet-18 for 4 epochs at three.
# Each learning rate has the best mean validation accuracy over the methods in the preset `tuning`.
shared:
  dataset: [cifar-concat, cifar-watermark]
  batch_size: 256
  momentum: 0.9
  weight_decay: 0.0005
  selection: last
grids:
  - model: small-cnn
    method: [erm, separability, group-dro, group-dro-memoryless]
    zeta: [0.999, 0.998, 0.995, 0.99, 0.98, 0.95, 0.9, 0.8]
    seed: [0, 1, 2, 3, 4]
    epochs: 15
    lr: 0.001
  - model: resnet18
    pretrained: true
    method: [erm, separability, group-dro]
    zeta: [0.999, 0.99, 0.9]
    seed: [0, 1, 2]
    epochs: 4
    lr: 0.03
