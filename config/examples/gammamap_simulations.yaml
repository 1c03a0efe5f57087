# 100 loci drawn from the model at the size and estimates of Wilson et al. (2011), then analysed.
# For a population with linkage or a changing size, set `scenario`.
analyses:
  gammamap_loci:
    method: simulate
    settings: {design: gammamap, loci: 100, scenario: model}

  gammamap_simulations:
    method: gammamap
    inputs:
      alignments: {from: gammamap_loci}
      truth: {from: gammamap_loci}
    settings:
      lineages: [mel, sim, yak]
