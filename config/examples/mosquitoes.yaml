# Eleven genes of three Anopheles species, from mkado's examples (kr-colab/mkado; MIT), which do not name
# the study behind them.
analyses:
  mosquitoes:
    method: gammamap
    inputs:
      alignments:
        - url: https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000010.fa
          sha256: 6e1ae688472919b277fd5485d7faaac6dba3aa98a110f00af25a1cd6cdddf126
        - url: https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000011.fa
          sha256: 948492ebd8014d88f6b7bc972aa5c595caaba7f9742a22c9d15ece0d705e6608
        - url: https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000012.fa
          sha256: 3e7591f62dd4a4ae4dfb42bf0e347c098ec43949754758fbc81118265382aa05
        - url: https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000014.fa
          sha256: 016335bd350b7f0ddd145e649f67658c5d46d7598e79015b8d2bb3f92654eac5
        - url: https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000016.fa
          sha256: 828c43e046e872bffb27143f719849fb99520fd9775c6d5c51255ef3b44381fc
        - url: https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000021.fa
          sha256: b2642ba52e2d85d4fe1081e3495add6ab11062011feb85babd325d7e2d035cbd
        - url: https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000022.fa
          sha256: 4fe5475f4c194cf6ff67ca573aa332081300f5797a87cddaccb2ff52ea94bc3b
        - url: https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000023.fa
          sha256: 01ec61a276fdecc1cdde108ae2a3b7d912af9e01ee36ddb2483c7051c30eb976
        - url: https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000038.fa
          sha256: d2ce722927070635b6e92629cc2ef0b1c9c94a54ba8f3af259149175abb1a2b2
        - url: https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000041.fa
          sha256: be777d589ad54bfde1a0fd97f54ebceef72960cc00c59a36718dc33df6b3d8f5
        - url: https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP029936.fa
          sha256: fde8d4c5b3993d927996840652149fad9ebdfc1d48cfbbf92421d5c52a2a2053
    settings:
      lineages: {gambiae: _gamb_, funestus: _afun_, minimus: _amin_}
