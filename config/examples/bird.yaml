# A bird with two outgroup assemblies and a Z chromosome. `bird_study` simulates the raw files: for
# your own species, remove it and put paths where it says {from: bird_study}.
analyses:
  bird_study:
    method: simulate
    settings: {design: bird, genes: 15000, samples: 30, spacer: 1500, divergence: 0.04}

  bird_sites:
    method: population_sites
    inputs: &files
      reference: {from: bird_study}
      annotation: {from: bird_study}
      vcf: {from: bird_study}
      callable: {from: bird_study}
      sexes: {from: bird_study}
      outgroup_genomes:
        - {from: bird_study, output: near_genome}
        - {from: bird_study, output: far_genome}
      outgroup_alignments:
        - {from: bird_study, output: near_alignment}  # PAF
        - {from: bird_study, output: far_alignment}  # chain

  bird_z_sites:
    method: population_sites
    inputs: *files
    settings: {sex_chromosome: Z}

  bird:
    method: mk_regression
    inputs:
      sites: {from: bird_sites}
      features: &features
        expression: {table: {from: bird_study}, transform: log}
        tau: {table: {from: bird_study}, transform: none}
        recombination: {table: {from: bird_study}, transform: none}

  bird_z:
    method: mk_regression
    inputs:
      sites: {from: bird_z_sites}
      features: *features
