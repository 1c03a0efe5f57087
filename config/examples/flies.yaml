# Figure 3 of Huang (2022), on Zambian Drosophila melanogaster with D. simulans as the outgroup.
analyses:
  flies:
    method: mk_regression
    inputs:
      counts: {dataset: fly_counts}
      features:
        expression:
          expression: {dataset: fly_read_counts}
          statistic: mean
          per_million: true
        tau:
          table: {dataset: fly_tau}
          column: tau_male_4
        recombination: {column: recomb}
    settings:
      population: ZI
