# Huang (2022) from raw files: 18 central chimpanzees, with sites and features lifted from hg19.
# `adaptrace reproduce chimpanzee` lists the files, and where to get each.
analyses:
  chimpanzee_sites:
    method: population_sites
    inputs:
      reference: {dataset: chimpanzee_genome}
      vcf: {dataset: chimpanzee_calls}
      callable: {dataset: chimpanzee_callable}
      ancestor: {dataset: chimpanzee_ancestor}
      dbnsfp: {dataset: dbnsfp_4}
      chain: {dataset: chimpanzee_chain}
    settings: {rules: paper, dbnsfp_assembly: hg19}

  # Figure 3. The paper takes the logarithm of all features but tau.
  chimpanzee:
    method: mk_regression
    inputs:
      sites: {from: chimpanzee_sites}
      features: &six
        mutation:
          neutral_regions: {dataset: human_neutral_regions}
          reference: {dataset: chimpanzee_genome}
          ancestor: {dataset: chimpanzee_ancestor}
          chain: {dataset: chimpanzee_chain}
          window_kb: 100
          transform: log
        recombination:
          genetic_map: {dataset: chimpanzee_map}
          chain: {dataset: chimpanzee_map_chain}
          window_kb: 1000
          transform: log
        exposure: &exposure
          residues: {dataset: human_exposure}
          annotation: {dataset: human_exposure_genes}
          chain: {dataset: chimpanzee_chain}
          transform: log
        expression: &expression
          expression: {dataset: human_atlas_19}
          statistic: mean
          transform: log
        tau: &tau {expression: {dataset: human_atlas_19}, statistic: tau, transform: none}
        degree: &degree {edges: {dataset: human_interactions}, unlisted: zero, transform: log}

  # Figure 5C.
  chimpanzee_metabolic:
    method: mk_regression
    inputs:
      sites: {from: chimpanzee_sites}
      features:
        <<: *six
        metabolic: &metabolic
          gene_sets: {dataset: human_msigdb_sets}
          sets: [metabolic]
          id_map: {dataset: human_gene_ids}
    settings: &multiple {models: [multiple], gc_conservative: false}

  chimpanzee_immune:
    method: mk_regression
    inputs:
      sites: {from: chimpanzee_sites}
      features:
        <<: *six
        metabolic: *metabolic
        immune: {<<: *metabolic, sets: [immune]}
    settings: *multiple

  # Figures 4, 5A and 5B.
  chimpanzee_groups:
    method: mk_groups
    inputs: &genes
      sites: {from: chimpanzee_sites}
      features:
        {exposure: *exposure, expression: *expression, tau: *tau, degree: *degree, metabolic: *metabolic}
      gene_sets:
        pathways: {gene_sets: {dataset: human_pathways}, id_map: {dataset: human_gene_ids}}
        tissues: {expression: {dataset: human_atlas_19}, statistic: enriched}
    settings:
      contrasts: &contrasts
        tau_if_expressed: {feature: tau, among: [expression > 30]}
        expression_if_specific: {feature: expression, among: [tau > 0.85]}
        tau_by_decile: {feature: tau, within: expression}
        expression_by_decile: {feature: expression, within: tau}
        hubs: {feature: degree, high: 10, low: 1}
        hubs_matched: {feature: degree, high: 10, low: 1, match: [expression, tau]}
        metabolic_matched: {feature: metabolic, high: 1, match: [exposure, expression, tau]}
      enriched: [expression_if_specific]

  chimpanzee_groups_paper:
    method: mk_groups
    inputs: *genes
    settings: {contrasts: *contrasts, enriched: [], test: difference, resamples: 1000}

  chimpanzee_comparison:
    method: comparison
    inputs:
      tables:
        chimpanzee: [coefficients, pooled]
        chimpanzee_metabolic: [coefficients]
        chimpanzee_immune: [coefficients]
        chimpanzee_groups: [contrasts, enrichment]
        chimpanzee_groups_paper: [contrasts]
    settings: {paper: huang_2022}
