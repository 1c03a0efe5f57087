# Zhang, Nielsen and Yang (2005): the branch-site test. For its other two genes, see phytochromes.
include: [lysozyme, branch_site_simulations]
analyses:
  # Seven primates and 938 codons of the gene in the paper's second data set, but not its alignment.
  brca1:
    method: branch_site
    inputs:
      alignments: {dataset: brca1}
      tree: {dataset: brca1_tree}
    settings:
      foreground: [Human, Chimpanzee]
      models: [A, M1a, two_ratio]

  branch_site_simulations:
    method: simulate
    settings: {replicates: 20}

  zhang_2005:
    method: comparison
    inputs:
      tables:
        lysozyme: [tests, other_tests]
        brca1: [tests, other_tests]
        branch_site_simulations: [replicates, site_calls]
    settings: {paper: zhang_2005}
