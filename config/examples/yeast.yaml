# Twelve genes, each with 10 to 26 of 26 yeasts. The foregrounds are the ancestors of two species'
# strains.
analyses:
  yeast:
    method: branch_site
    inputs:
      alignments: {dataset: yeast_genes}
      tree: {dataset: yeast_tree}
    settings:
      foreground:
        kudriavzevii: {stem: [SKUDCA111, SKUDIFO1802]}
        cerevisiae: {stem: [SCERREF, SCERY9]}
      reference_taxon: SCERREF
