# Ten tissues and sexes of nine Drosophila species, with four replicates each (Yang et al. 2018, Life
# Science Alliance), as normalised for EvoGeneX (Pal, Oliver and Przytycka 2023; GPL-3.0). The tree is
# that of Chen et al. (2014), and the regimes are the subgenera Sophophora and Drosophila. The gene sets
# are the Gene Ontology's biological processes (CC BY 4.0), as shipped with scGOclust.
analyses:
  fly_modes:
    method: expression_modes
    inputs:
      matrix: &tissues
        - url: https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/FemaleAbdomen.rda
          sha256: 8fdbc85a4569aa58d05a009a16150d5205152039ff402fd328dfbdf2b26c70d6
        - url: https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/FemaleHead.rda
          sha256: ba0503508319a7ab436233c9e0576e4b3616b8990890f014b02e3d36e30b19e9
        - url: https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/FemaleThorax.rda
          sha256: b5ce232f3f6bcc71ec5347ae57d7cf31b1abf4f4aefc72d6e8656ce88484d4b7
        - url: https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/FemaleViscera.rda
          sha256: 9aadc8f289991bcc0af931702233df70fe011e0b501b9069d6ff5d3727532a92
        - url: https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/MaleAbdomen.rda
          sha256: b2e8116f1cb5daf6d5dbcaf00b1db21cd2119df01b4d7e5a2933a2358958e95c
        - url: https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/MaleHead.rda
          sha256: 4a73b49b370b03ad30512561b6f129ffc26aad07a16cde39c1be06a1644fdba2
        - url: https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/MaleThorax.rda
          sha256: fcfe32d813e7a09ed6d4daef820b360d2e45fbc96862645a5d1d923efd916584
        - url: https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/MaleViscera.rda
          sha256: f77cbc72f4c7ac51d4b1d9e65a36a4f2a35ebc2beeab1f80180d958bf2d7e30c
        - url: https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/Ovary.rda
          sha256: 90f2800c097ba1ab90037ae01a8613debe94d483d674b48fed31d41cf5d9b111
        - url: https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/Testis.rda
          sha256: b6cecde2b78c410bb08fd8b0d20be7a20e66afc101a534873d2742d0c8314f0b
      tree: &tree
        url: https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/inst/extdata/drosophila9.newick
        sha256: 95690761ca2b76f21603e2fc9b7d55c6404985a8bd870c22a9f6105cc16f7d7a
      regimes:
        url: https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/inst/extdata/regime_tworegime.csv
        sha256: f195f068a5ddfc26f498688598a1521cf9974ad5eba6be727c33f850da53ac07
      gene_sets: &processes
        url: https://raw.githubusercontent.com/cran/scGOclust/4200640499ee0650790ec66cc8a1c3055e95f625/data/dme_tbl.rda
        sha256: f7ac3ca2612e626e7ee327408003c37a5ed1ef185962e48f3e63972264d65ffd
    settings:
      transform: none  # as in the paper
      reference_species: dmel

  # The preprint's filter and the published rule, for the paper's comparisons of tissues and sexes.
  fly_modes_paper:
    method: expression_modes
    inputs:
      matrix: *tissues
      tree: *tree
      regimes: {grimshawi: dgri}
      gene_sets: *processes
    settings:
      transform: none
      min_expression: 1
      rule: published
      checks: false
      permutations: 5
      reference_species: dmel

  fly_landscape:
    method: expression_landscape
    inputs:
      matrix: *tissues
      tree: *tree
    settings:
      transform: log2
      pseudocount: 1.0e-9
      min_expression: 1
