# With the default length of the chains, and with real genes of three mosquitoes.
include: [wilson_2011, mosquitoes]
analyses:
  gammamap_simulations:
    method: gammamap
    settings: {chains: 4, min_ess: 400, max_rhat: 1.01}

  wilson_2011:
    method: comparison
    inputs:
      tables:
        mosquitoes: [parameters]
    settings: {paper: wilson_2011}
