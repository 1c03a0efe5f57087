# The simulations of the EvoGeneX paper and of Bedford and Hartl (2009), on stand-in trees.
analyses:
  modes_simulations:
    method: simulate
    settings:
      design: expression_modes

  landscape_simulations:
    method: simulate
    settings:
      design: expression_landscape
      replicates: 200
