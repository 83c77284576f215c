description: >-
  All of Li et al.'s tables with ten seeds, and each baseline on its own authors' schedule. It needs
  a GPU and CelebA. Where no author gives a setting, it is that of environments-cpu.
shared:
  seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
grids:
  - &irm-schedule
    dataset: colored-mnist-1
    label_noise: [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3]
    method: erm
    width: 390
    epochs: 501
    lr: 0.00048985366
    weight_decay: 0.00221589136
  - <<: *irm-schedule
    method: [irm, vae-eiil]
    options: {penalty_weight: 191257.186, warmup: 0.379}
  - <<: *irm-schedule
    method: eiil
    options: {penalty_weight: 191257.186, warmup: 0.379, reference_epochs: 501}
  - dataset: colored-mnist-2
    method: [erm, irm, eiil, vae-eiil, oracle-eiil, zin, vae-balanced, erm-balanced, balanced]
    epochs: 100
  - {dataset: colored-mnist-2, method: disent, epochs: 230}
  - dataset: celeba-smiling
    method: [erm, disent, zin, eiil, vae-eiil, irm]
    image_size: 224
