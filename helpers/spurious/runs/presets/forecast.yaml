description: >-
  Wang and Wang's Figures 4 and 7 for linear models: logistic regression on three full-size
  dominoes, at the paper's eight ratios and 0.5, with ten seeds.
grids:
  - dataset: [mnist-3v5, mnist-5v8, fashion-0v1]
    method: logistic
    zeta: [0.999, 0.998, 0.995, 0.99, 0.98, 0.95, 0.9, 0.8, 0.5]
    seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
