# Lysozyme c of 19 primates, the first data set of Zhang, Nielsen and Yang (2005). The tree marks
# the ancestor of the leaf-eating colobines.
analyses:
  lysozyme:
    method: branch_site
    inputs:
      alignments: {dataset: lysozyme}
      tree: {dataset: lysozyme_tree}
    settings:
      models: [A, M1a, two_ratio]
