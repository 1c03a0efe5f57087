# The demo's study as if it had no annotation: its sites, and every kind of feature, are borrowed from
# a related genome.
analyses:
  demo_study:
    method: simulate

  borrowed_sites:
    method: population_sites
    inputs:
      reference: {from: demo_study}
      vcf: {from: demo_study}
      ancestor: {from: demo_study}
      callable: {from: demo_study}
      dbnsfp: {from: demo_study}
      chain: {from: demo_study}

  borrowed:
    method: mk_regression
    inputs:
      sites: {from: borrowed_sites}
      features:
        expression:
          expression: {from: demo_study, output: tissues}
          statistic: mean
          id_map: {from: demo_study}
          transform: log
        tau:
          expression: {from: demo_study, output: tissues}
          statistic: tau
          id_map: {from: demo_study}
        degree: {edges: {from: demo_study}, unlisted: zero, transform: log}
        metabolic: {gene_sets: {from: demo_study}, sets: [metabolism], id_map: {from: demo_study}}
        location: {table: {from: demo_study, output: id_map}, categorical: true}
        recombination: {genetic_map: {from: demo_study}, chain: {from: demo_study}, window_kb: 5}
        mutation:
          neutral_regions: {from: demo_study}
          reference: {from: demo_study}
          ancestor: {from: demo_study}
          chain: {from: demo_study}
          window_kb: 10
        conservation: {track: {from: demo_study}, chain: {from: demo_study}}
        exposure:
          residues: {from: demo_study}
          annotation: {from: demo_study, output: source_annotation}
          chain: {from: demo_study}
        tau_by_exposure: {interaction: [tau, exposure]}
    settings:
      transform: none
