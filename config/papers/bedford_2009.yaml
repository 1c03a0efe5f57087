# Bedford and Hartl (2009): drift and stabilising selection on expression. Their arrays are not at
# hand (see fly_arrays), so the nine flies of the EvoGeneX paper stand in.
include: [landscape_simulations]
analyses:
  fly_landscape:
    method: expression_landscape
    inputs:
      matrix: {dataset: fly_tissues}
      tree: {dataset: fly_tree}
    settings:
      transform: log2
      pseudocount: 1.0e-9
      min_expression: 1

  # The paper has one data set.
  landscape_simulations:
    method: simulate
    settings: {replicates: 20}

  bedford_2009:
    method: comparison
    inputs:
      tables:
        fly_landscape: [parameters, genes]
        landscape_simulations: [recovery, equilibrium]
    settings: {paper: bedford_2009}
