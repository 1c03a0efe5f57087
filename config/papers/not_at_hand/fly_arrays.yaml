# The arrays of seven flies in Bedford and Hartl (2009).
analyses:
  fly_arrays:
    method: expression_landscape
    inputs:
      matrix: {dataset: fly_arrays}
      tree: {dataset: fly_arrays_tree}
      protein_rates: {dataset: fly_arrays_protein_rates}
    settings:
      transform: none  # they are logarithms already
      window: 0.25
      years_per_unit: 707700000
      generations_per_year: 20

  fly_arrays_comparison:
    method: comparison
    inputs:
      tables:
        fly_arrays: [parameters, genes]
    settings: {paper: bedford_2009}
