description: >-
  How EIIL depends on its reference: on the VAE's λ, the size of z_s, and how long either trains.
  The runs with seeds from 100 also chose those settings, by validation accuracy.
shared:
  dataset: colored-mnist-1
  label_noise: 0.05
  method: vae-eiil
  seed: 100
grids:
  - options: {reference_epochs: 1, classifier_weight: [1, 3, 10, 30, 100], spurious_dims: 2}
  - options: {reference_epochs: 1, classifier_weight: 3, spurious_dims: [1, 5, 10, 15]}
  - options: {reference_epochs: 3, classifier_weight: [1, 3, 10, 30, 100], spurious_dims: 1}
  - options: {reference_epochs: 3, classifier_weight: 3, spurious_dims: [2, 5, 10, 15]}
  - options:
      - {reference_epochs: 1, classifier_weight: 3, spurious_dims: 2}
      - {reference_epochs: 3, classifier_weight: 1, spurious_dims: 1}
      - {reference_epochs: 3, classifier_weight: 3, spurious_dims: 1}
    seed: [101, 102]
  - {method: eiil, options: {reference_epochs: [10, 40, 160]}}
  # ERM stopped early, on the seeds of the comparison.
  - {method: eiil, options: {reference_epochs: 10}, seed: [0, 1, 2]}
  - dataset: colored-mnist-2
    label_noise: null
    options: {classifier_weight: [10, 30, 100, 1000], spurious_dims: 3, penalty_weight: 100}
  - dataset: colored-mnist-2
    label_noise: null
    options: {classifier_weight: 300, spurious_dims: [1, 2, 3, 5, 10, 15], penalty_weight: 100}
  - dataset: colored-mnist-2
    label_noise: null
    method: eiil
    options: {reference_epochs: [1, 3, 10], penalty_weight: 100}
  # The VAE alone, over the whole plane.
  - method: vae
    epochs: [1, 3]
    options: {classifier_weight: [1, 3, 10, 30, 100], spurious_dims: [1, 2, 5, 10, 15]}
