# Two X-linked loci of three flies, from the data of Wilson et al. (2011).
analyses:
  fly_loci:
    method: gammamap
    inputs:
      alignments: {dataset: fly_loci}
    settings:
      lineages: {mel: dmel_, sim: dsim_, yak: dyak_}
      # Two loci cannot show a DFE, so these are the estimates of Wilson et al. (2011) from 100.
      fixed:
        mel:
          kappa: 2.66
          p: 0.0105
          dfe: [8143, 760, 228, 49, 42, 214, 230, 162, 87, 63, 11, 11]
        sim:
          kappa: 2.38
          p: 0.0277
          dfe: [7085, 1653, 381, 123, 54, 129, 130, 118, 138, 158, 20, 11]
        yak:
          kappa: 1.69
          p: 0.0176
          dfe: [3839, 458, 456, 364, 3114, 1246, 155, 149, 70, 31, 48, 70]
      priors:
        mu_theta: [-2.433, 0]
        log_variance_theta: [-1.84, 0]
