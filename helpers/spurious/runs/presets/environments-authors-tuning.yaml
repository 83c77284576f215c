description: >-
  The search behind environments-authors-cpu, on a seed that it does not use. On two colours each
  reference was chosen by its spurious feature score on the validation rows. On ten colours that
  score made the VAE's shortlist, and validation accuracy chose the rest.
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
  # ERM alone, as a reference that is stopped early.
  - dataset: colored-mnist-1
    label_noise: 0.05
    method: erm
    width: [64, 390]
    epochs: [2, 5, 10, 20, 40]
    lr: 0.00048985366
    weight_decay: 0.00221589136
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
