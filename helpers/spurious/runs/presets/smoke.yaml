description: Every method on the embedded digits, to check an installation.
shared:
  dataset: mini-mnist-3v5
  zeta: [0.99, 0.9]
grids:
  - method: logistic
  - method: [erm, separability, group-dro, group-dro-memoryless]
    model: small-cnn
    epochs: 5
