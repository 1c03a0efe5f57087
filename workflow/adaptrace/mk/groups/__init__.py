"""`mk_groups`: alpha and omega_a compared between groups of genes."""
