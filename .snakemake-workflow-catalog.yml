usage:
  mandatory-flags:
    desc: >-
      Install adaptrace beside Snakemake first (docs/installation.md), because the Snakefile
      imports it. That environment then runs every step.
    flags: --cores all
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
