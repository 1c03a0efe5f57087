# What --sdm conda gives each job. It has no Python on purpose, so that jobs use the one that runs
# Snakemake: the Snakefile imports adaptrace, and the jobs must run that same code.
channels:
  - conda-forge
dependencies:
  - ca-certificates
