# The simulations of the EvoGeneX paper, on a stand-in tree. The paper has one data set for each
# choice of parameters.
analyses:
  modes_simulations:
    method: simulate
    settings:
      design: expression_modes
      replicates: 1
