"""Features of genes and of sites, built from the user's files."""
