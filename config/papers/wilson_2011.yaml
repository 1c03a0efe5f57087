# Wilson et al. (2011): gammaMap, on two of its loci and on 100 simulated at its estimates. For the
# 100 real ones, see fly_x_loci.
include: [fly_loci, gammamap_simulations]
analyses:
  gammamap_simulations:
    method: gammamap
    settings: {chains: 2, min_ess: 100, max_rhat: 1.05}

  wilson_2011:
    method: comparison
    inputs:
      tables:
        fly_loci: [genes]
        gammamap_simulations: [parameters, dfe, correlations, genes]
    settings: {paper: wilson_2011}
