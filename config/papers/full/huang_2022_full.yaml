# Included last, the simulations have the paper's size again.
include: [huang_2022, mk_simulations]
