# The simulations of Huang (2022) at their full size: figure 2, and the comparison of halves.
analyses:
  mk_simulations:
    method: simulate
    settings:
      design: mk_regression
      replicates: 10
      sites: 10000000
