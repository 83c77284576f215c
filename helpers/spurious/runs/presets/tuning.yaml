description: >-
  The search behind the settings of forecast and separability-cpu, on a seed that they do not use.
  Only validation accuracy is read from it.
shared:
  seed: 100
grids:
  - dataset: [cifar-watermark, cifar-concat]
    model: small-cnn
    method: [erm, separability, group-dro, group-dro-memoryless]
    zeta: 0.99
    lr: [0.001, 0.003, 0.01, 0.03, 0.1]
    epochs: 15
  - dataset: [cifar-watermark, cifar-concat]
    model: small-cnn
    method: [erm, separability, group-dro, group-dro-memoryless]
    zeta: 0.99
    batch_size: 1024
    lr: [0.01, 0.03]
    epochs: 15
  - dataset: [mnist-3v5, mnist-5v8, fashion-0v1]
    method: logistic
    zeta: [0.999, 0.9]
    options: [{C: 0.01}, {C: 0.1}, {C: 1}, {C: 10}]
  - dataset: cifar-watermark
    model: resnet18
    method: [erm, separability, group-dro]
    zeta: 0.99
    lr: [0.01, 0.03, 0.1]
    epochs: 4
  # A look at why the regularizer collapses on ResNet-18. No setting was chosen from these.
  - {dataset: cifar-concat, model: resnet18, method: erm, zeta: 0.9, lr: 0.03, epochs: 4}
  - dataset: cifar-concat
    model: resnet18
    method: separability
    options: [{weight: 1}, {weight: 0.1}, {weight: 0.01}]
    zeta: 0.9
    lr: 0.03
    epochs: 4
