# 25 simulated fish, of which four lineages moved to the cold: from orthogroups, sequences and read
# counts to selection on codons and on expression. docs/orthologs.md walks through it.
analyses:
  fish:
    method: simulate
    settings: {design: fish, orthogroups: 100}

  fish_orthologs:
    method: orthologs
    inputs:
      orthogroups: {from: fish}
      cds: {from: fish}
      genomes: {from: fish}
      annotations: {from: fish}
      counts: {from: fish}
    settings:
      paralogs: closest
      min_species: 15

  fish_codons:
    method: branch_site
    inputs:
      alignments: {from: fish_orthologs}
      tree: {from: fish}
      truth: {from: fish, output: selected_genes}
    settings:
      merged_foreground: test

  fish_expression:
    method: expression_modes
    inputs:
      matrix: {from: fish_orthologs}
      tree: {from: fish}
      truth: {from: fish, output: expression_truth}
    settings:
      transform: counts
