# conda env create -f environment.yml && conda activate spurious
name: spurious
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - matplotlib-base>=3.9
  - numpy>=2.0
  - pandas>=2.2
  - pytorch-cpu>=2.5  # for an NVIDIA card, write pytorch-gpu
  - scikit-learn>=1.8
  - scipy>=1.13
  - torchvision>=0.20
  - pip
  - pip:
      - --editable .[dev]  # the package, and the rest of pyproject.toml's dependencies
