description: >-
  Each method's four best settings in tuned-tuning, on three more seeds, since a rate that wins on
  one seed can diverge on another. The winners are those of tuned-cpu. The edges that count are
  those of tuned-tuning.
shared:
  model: small-cnn
  zeta: 0.99
  seed: [400, 401, 402, 403]
  epochs: 10
  selection: best-validation-worst-group
grids:
  - {dataset: cifar-concat, method: erm, lr: 0.3, weight_decay: 0.01}
  - {dataset: cifar-concat, method: erm, lr: 0.1, weight_decay: 0.1}
  - {dataset: cifar-concat, method: erm, lr: 0.03, weight_decay: 0}
  - {dataset: cifar-concat, method: erm, lr: 0.03, weight_decay: 0.01}
  - {dataset: cifar-concat, method: separability, lr: 0.003, weight_decay: 0.01}
  - {dataset: cifar-concat, method: separability, lr: 0.003, weight_decay: 0}
  - {dataset: cifar-concat, method: separability, lr: 0.003, weight_decay: 0.1}
  - {dataset: cifar-concat, method: separability, lr: 0.01, weight_decay: 0}
  - {dataset: cifar-concat, method: group-dro, lr: 0.3, weight_decay: 0.01}
  - {dataset: cifar-concat, method: group-dro, lr: 0.03, weight_decay: 0.1}
  - {dataset: cifar-concat, method: group-dro, lr: 0.1, weight_decay: 0.01}
  - {dataset: cifar-concat, method: group-dro, lr: 0.1, weight_decay: 0}
  - {dataset: cifar-concat, method: reweight, lr: 0.1, weight_decay: 0.01}
  - {dataset: cifar-concat, method: reweight, lr: 0.1, weight_decay: 0.1}
  - {dataset: cifar-concat, method: reweight, lr: 0.0003, weight_decay: 0}
  - {dataset: cifar-concat, method: reweight, lr: 0.0003, weight_decay: 0.01}
  - {dataset: cifar-concat, method: dfr, lr: 0.3, weight_decay: 0.01}
  - {dataset: cifar-concat, method: dfr, lr: 0.1, weight_decay: 0.01}
  - {dataset: cifar-concat, method: dfr, lr: 0.03, weight_decay: 0}
  - {dataset: cifar-concat, method: dfr, lr: 0.0001, weight_decay: 0.01}
  - {dataset: cifar-concat, method: lisa, lr: 0.01, weight_decay: 0.1}
  - {dataset: cifar-concat, method: lisa, lr: 0.1, weight_decay: 0.01}
  - {dataset: cifar-concat, method: lisa, lr: 0.003, weight_decay: 0.1}
  - {dataset: cifar-concat, method: lisa, lr: 0.03, weight_decay: 0.1}
  - {dataset: cifar-concat, method: separability-plus, lr: 0.1, weight_decay: 0.01}
  - {dataset: cifar-concat, method: separability-plus, lr: 0.3, weight_decay: 0}
  - {dataset: cifar-concat, method: separability-plus, lr: 0.003, weight_decay: 0}
  - {dataset: cifar-concat, method: separability-plus, lr: 0.003, weight_decay: 0.01}
  - {dataset: cifar-watermark, method: erm, lr: 0.0003, weight_decay: 1}
  - {dataset: cifar-watermark, method: erm, lr: 0.0001, weight_decay: 0}
  - {dataset: cifar-watermark, method: erm, lr: 0.0001, weight_decay: 0.01}
  - {dataset: cifar-watermark, method: erm, lr: 0.0003, weight_decay: 0}
  - {dataset: cifar-watermark, method: separability, lr: 0.0003, weight_decay: 1}
  - {dataset: cifar-watermark, method: separability, lr: 0.0003, weight_decay: 0}
  - {dataset: cifar-watermark, method: separability, lr: 0.0003, weight_decay: 0.1}
  - {dataset: cifar-watermark, method: separability, lr: 0.001, weight_decay: 0.1}
  - {dataset: cifar-watermark, method: group-dro, lr: 0.003, weight_decay: 0.01}
  - {dataset: cifar-watermark, method: group-dro, lr: 0.003, weight_decay: 0}
  - {dataset: cifar-watermark, method: group-dro, lr: 0.001, weight_decay: 0.1}
  - {dataset: cifar-watermark, method: group-dro, lr: 0.001, weight_decay: 0}
  - {dataset: cifar-watermark, method: reweight, lr: 0.003, weight_decay: 0}
  - {dataset: cifar-watermark, method: reweight, lr: 0.003, weight_decay: 0.01}
  - {dataset: cifar-watermark, method: reweight, lr: 0.001, weight_decay: 0.1}
  - {dataset: cifar-watermark, method: reweight, lr: 0.001, weight_decay: 0.01}
  - {dataset: cifar-watermark, method: dfr, lr: 0.03, weight_decay: 0.01}
  - {dataset: cifar-watermark, method: dfr, lr: 0.01, weight_decay: 0.01}
  - {dataset: cifar-watermark, method: dfr, lr: 0.1, weight_decay: 0}
  - {dataset: cifar-watermark, method: dfr, lr: 0.03, weight_decay: 0}
  - {dataset: cifar-watermark, method: lisa, lr: 0.003, weight_decay: 0.1}
  - {dataset: cifar-watermark, method: lisa, lr: 0.03, weight_decay: 0.1}
  - {dataset: cifar-watermark, method: lisa, lr: 0.1, weight_decay: 0.1}
  - {dataset: cifar-watermark, method: lisa, lr: 0.003, weight_decay: 0.01}
  - {dataset: cifar-watermark, method: separability-plus, lr: 0.003, weight_decay: 0}
  - {dataset: cifar-watermark, method: separability-plus, lr: 0.01, weight_decay: 0.01}
  - {dataset: cifar-watermark, method: separability-plus, lr: 0.01, weight_decay: 0}
  - {dataset: cifar-watermark, method: separability-plus, lr: 0.03, weight_decay: 0.01}
  - {dataset: cifar-concat, method: jtt, lr: 0.03, weight_decay: 0.1, options: {reference_epochs: 3}}
  - {dataset: cifar-concat, method: jtt, lr: 0.03, weight_decay: 0, options: {reference_epochs: 3}}
  - {dataset: cifar-concat, method: jtt, lr: 0.1, weight_decay: 0, options: {reference_epochs: 3}}
  - {dataset: cifar-concat, method: jtt, lr: 0.3, weight_decay: 0, options: {reference_epochs: 3}}
  - {dataset: cifar-watermark, method: jtt, lr: 0.003, weight_decay: 0.1, options: {reference_epochs: 3}}
  - {dataset: cifar-watermark, method: jtt, lr: 0.003, weight_decay: 0.01, options: {reference_epochs: 3}}
  - {dataset: cifar-watermark, method: jtt, lr: 0.003, weight_decay: 0, options: {reference_epochs: 3}}
  - {dataset: cifar-watermark, method: jtt, lr: 0.01, weight_decay: 0.01, options: {reference_epochs: 3}}
