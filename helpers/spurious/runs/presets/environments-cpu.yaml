description: >-
  Tables 1 to 3 and Figures 1 and 2 of Li et al., at a size for two cores, with one setting for
  each method and data set.
shared:
  dataset: colored-mnist-1
  seed: [0, 1, 2, 3, 4]
grids:
  - method: [erm, irm, vae-eiil, eiil]
  - method: [erm, irm, vae-eiil, eiil]
    label_noise: [0, 0.05, 0.1, 0.15, 0.25, 0.3]
    seed: [0, 1, 2]
  - dataset: colored-mnist-2
    method: [vae-eiil, erm, irm, eiil, oracle-eiil, vae-balanced, erm-balanced, balanced]
  - method: [vae-balanced, erm-balanced]
  - dataset: [colored-mnist-1, colored-mnist-2]
    method: [zin, disent]
