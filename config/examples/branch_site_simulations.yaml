# The simulations of Zhang, Nielsen and Yang (2005) at their full size, on stand-in trees:
# the null distributions, false positives, power, and NEB against BEB.
analyses:
  branch_site_simulations:
    method: simulate
    settings:
      design: branch_site
      replicates: 200
