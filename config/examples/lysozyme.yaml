# Lysozyme c of 19 primates (Messier and Stewart 1997), the first data set of Zhang, Nielsen and
# Yang (2005). The tree marks the ancestor of the leaf-eating colobines. The files are PAML's (GPL-3.0).
analyses:
  lysozyme:
    method: branch_site
    inputs:
      alignments:
        url: https://raw.githubusercontent.com/abacus-gene/paml/4c7902fe972737ef5e80bb18f159a6e6acace3d3/examples/lysozyme/lysozymeLarge.nuc
        sha256: cc5faa2cd89ab9ec9916e1320514fe6414220120e910462e14173075f5389f10
      tree:
        url: https://raw.githubusercontent.com/abacus-gene/paml/4c7902fe972737ef5e80bb18f159a6e6acace3d3/examples/lysozyme/lysozymeLarge.trees
        sha256: ced11e285cbee41b6bb8064c514ff6e652f2630aff0b855bcb7a3761b54ca5dc
    settings:
      models: [A, M1a, two_ratio]
