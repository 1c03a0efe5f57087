# The simulations of the EvoGeneX paper, on a stand-in tree.
analyses:
  modes_simulations:
    method: simulate
    settings:
      design: expression_modes
      replicates: 10
