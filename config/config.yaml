# The demo: simulate a clade as ordinary raw files, run every method, and compare with the truth.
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

  demo_groups:
    method: mk_groups
    inputs:
      sites: {from: demo_sites}
      spectra: {from: demo_sites}
      features:
        expression: {table: {from: demo_study}, transform: log}
        tau: {table: {from: demo_study}}
        degree: {edges: {from: demo_study}, unlisted: zero, transform: log}
        shifted: # another method's result
          table: {from: demo_expression, output: shifts}
          column: called
          where: {condition: liver}
      gene_sets:
        pathways: {gene_sets: {from: demo_study}, id_map: {from: demo_study}}
    settings:
      contrasts:
        tau: tau
        expression_by_tau: {feature: expression, within: tau, quantiles: 4}
        hubs_matched: {feature: degree, high: 10, low: 4, match: [expression, tau], caliper: 0.1}
        shifted: {feature: shifted, high: 1, match: [expression, tau]}
      enriched: [expression_by_tau]
      distributions: [degree]
      resamples: 2000

  demo_codons:
    method: branch_site
    inputs:
      alignments: {from: demo_study}
      tree: {from: demo_study}
      truth: {from: demo_study, output: selected_genes}
    settings:
      batches: 1 # in a first run, each job would compile the same code

  demo_gammamap:
    method: gammamap
    inputs:
      alignments: {from: demo_study, output: loci}
    settings:
      lineages: [species_A, species_E, species_H]
      model: genewise # this clade's selected codons lie in no windows
      # A rougher sample than the default one, to keep the demo short.
      chains: 2
      threads: 1
      warmup: 200
      min_ess: 20
      max_rhat: 1.1

  demo_expression:
    method: expression_modes
    inputs:
      matrix: {from: demo_study}
      tree: {from: demo_study}
      truth: {from: demo_study, output: expression_truth}
    settings:
      transform: log2
      null_draws: 10000
      batches: 1

  demo_landscape:
    method: expression_landscape
    inputs:
      matrix: {from: demo_study}
      tree: {from: demo_study}
      protein_rates: {from: demo_codons}
    settings:
      transform: log2
      null_draws: 10000

  demo_evidence:
    method: evidence
    inputs:
      analyses:
        - {from: demo}
        - {from: demo_codons}
        - {from: demo_gammamap}
        - {from: demo_expression}
    settings:
      # The population is of species A, whose lineage holds the marked branch.
      lineages: {marked: [population, species_A]}
