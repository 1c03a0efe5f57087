# The regression of Huang (2022) on human genes, with every feature built from its source files.
analyses:
  human:
    method: mk_regression
    inputs:
      counts: {dataset: human_counts}
      features:
        expression: &expression
          expression: {dataset: human_tissues}
          statistic: mean
          transform: log
        tau: {expression: {dataset: human_tissues}, statistic: tau, transform: none}
        degree: &degree
          edges: {dataset: human_interactions}
          unlisted: zero
          transform: log
        virus_interacting:
          gene_list: {dataset: human_virus_partners}

  # The paper's checks: another measure of tissue specificity, and metabolic and digestive genes.
  human_functions:
    method: mk_regression
    inputs:
      counts: {dataset: human_counts}
      features:
        expression: *expression
        negative_hg: {expression: {dataset: human_tissues}, statistic: negative_hg}
        degree: *degree
        metabolic:
          gene_sets: {dataset: human_pathways}
          sets: [Metabolism]
          id_map: {dataset: human_symbols}
        immune: {gene_sets: {dataset: human_pathways}, sets: [Immune System], id_map: {dataset: human_symbols}}
        digestive:
          expression: {dataset: human_tissues}
          statistic: biased
          tissues: [colon, duodenum, liver, pancreas, rectum, salivary gland, small intestine, stomach]
