# The demo: simulate a study as ordinary raw files, analyse them, and compare with the truth.
# For your own data, start from `adaptrace init population_sites`, or copy this file and put
# paths where it says {from: demo_study}.
analyses:
  demo_study:
    method: simulate

  demo_sites:
    method: population_sites
    inputs:
      reference: {from: demo_study}
      annotation: {from: demo_study}
      vcf: {from: demo_study}
      ancestor: {from: demo_study}
      callable: {from: demo_study}

  demo:
    method: mk_regression
    inputs:
      sites: {from: demo_sites}
      features:
        expression: {table: {from: demo_study}, transform: log}
        tau: {table: {from: demo_study}, transform: none}
        recombination: {table: {from: demo_study}, transform: none}
      truth: {from: demo_study}

  demo_codons:
    method: branch_site
    inputs:
      alignments: {from: demo_study}
      tree: {from: demo_study}
      truth: {from: demo_study, output: selected_genes}

  demo_expression:
    method: expression_modes
    inputs:
      matrix: {from: demo_study}
      tree: {from: demo_study}
      truth: {from: demo_study, output: expression_truth}
    settings:
      transform: log2

  demo_landscape:
    method: expression_landscape
    inputs:
      matrix: {from: demo_study}
      tree: {from: demo_study}
      protein_rates: {from: demo_codons}
    settings:
      transform: log2
