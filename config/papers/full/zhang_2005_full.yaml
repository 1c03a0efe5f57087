# Included last, the simulations have the paper's size again.
include: [zhang_2005, branch_site_simulations]
