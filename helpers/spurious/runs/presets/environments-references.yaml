description: >-
  How EIIL depends on its reference: on the VAE's λ and the size of z_s, and on how long ERM trains.
  The runs with seeds from 100 also chose those settings, by validation accuracy.
shared:
  dataset: colored-mnist-1
  label_noise: 0.05
  seed: 100
grids:
  - {method: vae-eiil, options: {classifier_weight: [1, 3, 10, 30, 100], spurious_dims: 1}}
  - {method: vae-eiil, options: {classifier_weight: [1, 3], spurious_dims: 1}, seed: [101, 102]}
  - {method: vae-eiil, options: {classifier_weight: 3, spurious_dims: [2, 5, 10, 15]}}
  - {method: eiil, options: {reference_epochs: [10, 40, 160]}}
  - dataset: colored-mnist-2
    label_noise: null
    method: vae-eiil
    options: {classifier_weight: [10, 30, 100, 300, 1000], spurious_dims: 3, penalty_weight: 100}
  - dataset: colored-mnist-2
    label_noise: null
    method: vae-eiil
    options: {classifier_weight: 300, spurious_dims: [1, 2, 5, 10, 15], penalty_weight: 100}
  - dataset: colored-mnist-2
    label_noise: null
    method: eiil
    options: {reference_epochs: [1, 3, 10], penalty_weight: 100}
  # The VAE alone, over the whole plane.
  - method: vae
    options: {classifier_weight: [1, 3, 10, 30, 100], spurious_dims: [1, 2, 5, 10, 15]}
  - {method: vae, options: {classifier_weight: 3, spurious_dims: [1, 2, 5, 10, 15]}, seed: [101, 102]}
