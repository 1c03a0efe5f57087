# Eleven genes of three Anopheles species.
analyses:
  mosquitoes:
    method: gammamap
    inputs:
      alignments: {dataset: mosquito_genes}
    settings:
      lineages: {gambiae: _gamb_, funestus: _afun_, minimus: _amin_}
