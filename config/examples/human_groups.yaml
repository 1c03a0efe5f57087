# The matching, decile and enrichment analyses of Huang (2022), figures 4 and 5, on human genes.
# The regression of figure 5C is in human.yaml.
analyses:
  human_groups:
    method: mk_groups
    inputs: &genes
      counts: {dataset: human_counts}
      features:
        expression:
          expression: {dataset: human_tissues}
          statistic: mean
          transform: log
        tau: {expression: {dataset: human_tissues}, statistic: tau, transform: none}
        degree:
          edges: {dataset: human_interactions}
          unlisted: zero
          transform: log
        virus_interacting:
          gene_list: {dataset: human_virus_partners}
      gene_sets:
        pathways:
          gene_sets: {dataset: human_pathways}
          id_map: {dataset: human_symbols}
        tissues: {expression: {dataset: human_tissues}, statistic: enriched}
    settings:
      contrasts: &contrasts
        tau_if_expressed: {feature: tau, among: [expression > 30]}
        expression_if_specific: {feature: expression, among: [tau > 0.85]}
        tau_by_decile: {feature: tau, within: expression}
        expression_by_decile: {feature: expression, within: tau}
        hubs: {feature: degree, high: 10, low: 1}
        hubs_matched: {feature: degree, high: 10, low: 1, match: [expression, tau]}
        metabolic: {set: Metabolism}
        metabolic_matched: {set: Metabolism, match: [expression, tau]}
        virus_matched: {feature: virus_interacting, match: [expression, tau], caliper: 0.1}
      enriched: [expression_if_specific]
      distributions: [expression, tau]
      regression: [expression, tau]

  # The same contrasts by the paper's test.
  human_groups_paper:
    method: mk_groups
    inputs: *genes
    settings: {contrasts: *contrasts, enriched: [], test: difference, resamples: 1000}
