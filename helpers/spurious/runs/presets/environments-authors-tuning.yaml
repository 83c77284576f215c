description: >-
  The search behind environments-authors-cpu, on seeds that it does not use. Settings were chosen
  by validation accuracy, and the Gaussian VAE's shortlists by its spurious feature score.
shared:
  seed: 100
grids:
  # The Gaussian VAE alone.
  - dataset: colored-mnist-1
    label_noise: 0.05
    method: vae
    epochs: [1, 3]
    options:
      {decoder: gaussian, classifier_weight: [3, 10, 30, 100, 300], spurious_dims: [1, 2, 5, 10, 15]}
  - dataset: colored-mnist-2
    method: vae
    epochs: [1, 3]
    options:
      decoder: gaussian
      classifier_weight: [100, 300, 1000, 3000, 10000]
      spurious_dims: [1, 2, 3, 5, 10, 15]
  - dataset: colored-mnist-2
    method: vae
    epochs: 10
    options: {decoder: gaussian, classifier_weight: [100, 300, 1000, 3000], spurious_dims: [3, 5]}
  - dataset: colored-mnist-2
    method: vae
    epochs: 3
    options:
      {decoder: gaussian, classifier_weight: [1000, 3000], spurious_dims: [3, 5], latent_dims: [12, 64]}
  # Two colours: six settings of each reference, on three seeds.
  - &two-colours
    dataset: colored-mnist-1
    label_noise: 0.05
    seed: [100, 101, 102]
    width: 390
    epochs: 501
    lr: 0.00048985366
    weight_decay: 0.00221589136
    method: eiil
    options: {penalty_weight: 191257.186, warmup: 0.379, reference_epochs: [2, 5, 10, 20, 40, 80]}
  - <<: *two-colours
    method: vae-eiil
    options:
      {penalty_weight: 191257.186, warmup: 0.379, decoder: gaussian, spurious_dims: 2,
       classifier_weight: [10, 30, 100], reference_epochs: [1, 3]}
  # Ten colours: three weights of the penalty for each set of environments.
  - &ten-colours
    dataset: colored-mnist-2
    epochs: 20
    method: [irm, oracle-eiil]
    options: {penalty_weight: [10, 100, 1000], warmup: 0.025}
  - <<: *ten-colours
    method: eiil
    options: {penalty_weight: [10, 100, 1000], warmup: 0.025, reference_epochs: [1, 2]}
  - <<: *ten-colours
    method: eiil
    options:
      {penalty_weight: [10, 100, 1000], warmup: 0.025, reference_epochs: 30, inference_steps: 10000}
  - <<: *ten-colours
    method: vae-eiil
    options: {penalty_weight: [10, 100, 1000], warmup: 0.025}
  - <<: *ten-colours
    method: vae-eiil
    options:
      {penalty_weight: [10, 100, 1000], warmup: 0.025, decoder: gaussian, spurious_dims: 3,
       classifier_weight: [1000, 3000]}
  - <<: *ten-colours
    method: vae-eiil
    options:
      {penalty_weight: [10, 100, 1000], warmup: 0.025, decoder: gaussian, layers: convolutional,
       spurious_dims: 3, classifier_weight: [3000, 10000], reference_epochs: 3}
