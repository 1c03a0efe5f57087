# Pal, Oliver and Przytycka (2020; published in 2023): EvoGeneX, on all ten of its fly tissues.
# `fly_modes` has no filter, as in the 2023 version, and our defaults beside the published rule.
include: [fly_expression, modes_simulations]
analyses:
  # The preprint's filter and rule: figure 2, table 2, and the first half of table 3.
  fly_modes_paper:
    method: expression_modes
    inputs:
      matrix: {dataset: fly_tissues}
      tree: {dataset: fly_tree}
      regimes: {dataset: fly_subgenera}
      gene_sets: {dataset: fly_processes}
    settings:
      <<: &preprint
        transform: none
        min_expression: 1
        rule: published
        checks: false
        reference_species: dmel
      permutations: 5

  # The second half of table 3: a shift in the Hawaiian fly.
  fly_grimshawi:
    method: expression_modes
    inputs:
      matrix: {dataset: fly_tissues}
      tree: {dataset: fly_tree}
      regimes: {grimshawi: dgri}
    settings: *preprint

  # The paper has one data set for each choice of parameters.
  modes_simulations:
    method: simulate
    settings: {replicates: 1}

  pal_2020:
    method: comparison
    inputs:
      tables:
        fly_modes: [genes]
        fly_modes_paper: [genes, overlaps, enrichment, divergence_fits, permutations]
        fly_grimshawi: [sex_overlaps]
        modes_simulations: [accuracy]
    settings: {paper: pal_2020}
