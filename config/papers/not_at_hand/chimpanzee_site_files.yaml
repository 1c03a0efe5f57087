# Figure 3 of Huang (2022), from the author's own files of sites, whose features go in as they are.
# If their header has other names than ours, set `feature_names` to compare the slopes.
analyses:
  chimpanzee_site_files:
    method: mk_regression
    inputs:
      functional: {dataset: chimpanzee_functional_sites}
      neutral: {dataset: chimpanzee_neutral_sites}
    settings: {transform: none, standardize: false}

  chimpanzee_site_files_comparison:
    method: comparison
    inputs:
      tables:
        chimpanzee_site_files: [coefficients, pooled]
    settings: {paper: huang_2022}
