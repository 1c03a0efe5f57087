# Twelve genes, each with 10 to 26 of 26 yeasts, from GWideCodeML's examples (Macias, Barrio and
# Toft 2020, G3 10:4369; GPL-3.0). The foregrounds are the ancestors of two species' strains.
analyses:
  yeast:
    method: branch_site
    inputs:
      alignments:
        url: https://raw.githubusercontent.com/lauguma/GWideCodeML/ea1ecfca2f12c510700ed5a08a8eb3b40314ee2c/example_data/codon_alignments.zip
        sha256: d825553d6d87755e8857e7420e9ee717487aa043ec5a5f2ea2279de8744a4975
      tree:
        url: https://raw.githubusercontent.com/lauguma/GWideCodeML/ea1ecfca2f12c510700ed5a08a8eb3b40314ee2c/example_data/spp_unrooted_tree.nwk
        sha256: a37f2430b873bb0bc1f87e3758a431a602b9d11215258616ba516416ee3ca8eb
    settings:
      foreground:
        kudriavzevii: {stem: [SKUDCA111, SKUDIFO1802]}
        cerevisiae: {stem: [SCERREF, SCERY9]}
      reference_taxon: SCERREF
