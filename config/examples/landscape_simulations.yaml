# The simulations of Bedford and Hartl (2009), on a stand-in tree.
analyses:
  landscape_simulations:
    method: simulate
    settings:
      design: expression_landscape
      replicates: 200
