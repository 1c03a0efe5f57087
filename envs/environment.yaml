# Snakemake, adaptrace and all that they need.
# From the checkout: micromamba create -n adaptrace -f envs/environment.yaml
channels:
  - conda-forge
dependencies:
  - python >=3.11,<3.14
  - pip
  - pip:
      - -e ..
