# The third and fourth data sets of Zhang, Nielsen and Yang (2005): the branches that follow two
# duplications of the phytochrome gene.
analyses:
  phy_acf:
    method: branch_site
    inputs:
      alignments: {dataset: phytochromes_acf}
      tree: {dataset: phytochromes_acf_tree}
    settings: &models {models: [A, M1a, two_ratio]}

  phy_bde:
    method: branch_site
    inputs:
      alignments: {dataset: phytochromes_bde}
      tree: {dataset: phytochromes_bde_tree}
    settings: *models

  phytochromes_comparison:
    method: comparison
    inputs:
      tables:
        phy_acf: [tests, other_tests]
        phy_bde: [tests, other_tests]
    settings: {paper: zhang_2005}
