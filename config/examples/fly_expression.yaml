# Ten tissues and sexes of nine Drosophila species, with four replicates each: the data of the
# EvoGeneX paper. The regimes are the subgenera Sophophora and Drosophila.
analyses:
  fly_modes:
    method: expression_modes
    inputs:
      matrix: {dataset: fly_tissues}
      tree: {dataset: fly_tree}
      regimes: {dataset: fly_subgenera}
      gene_sets: {dataset: fly_processes}
    settings:
      transform: none  # as in the paper
      reference_species: dmel
