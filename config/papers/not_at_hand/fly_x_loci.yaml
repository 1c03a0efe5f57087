# The 100 X-linked loci of Wilson et al. (2011). Our default model and priors are the paper's.
analyses:
  fly_x_loci:
    method: gammamap
    inputs:
      alignments: {dataset: fly_x_loci}
    settings:
      lineages: {mel: dmel_, sim: dsim_, yak: dyak_}

  fly_x_loci_comparison:
    method: comparison
    inputs:
      tables:
        fly_x_loci: [parameters, dfe, correlations, genes, sites]
    settings: {paper: wilson_2011}
