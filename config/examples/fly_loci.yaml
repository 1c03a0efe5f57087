# Two X-linked loci of three flies, from gammaMap's own examples. The samples are those of Andolfatto,
# Wong and Bachtrog (2011, Genome Biol Evol 3:114); D. yakuba is the reference genome (Drosophila 12
# Genomes Consortium 2007). The source states no licence for the data.
analyses:
  fly_loci:
    method: gammamap
    inputs:
      alignments:
        - url: https://raw.githubusercontent.com/danny-wilson/gcat-project/d384fd001d914fc78fd816cd2d203e819c8be284/examples/exon.15A3_CG32568.mel.fa
          sha256: 62441ce034f23d499d23bac0d70236217588710fba3c1dcd1a1862963c1e293c
        - url: https://raw.githubusercontent.com/danny-wilson/gcat-project/d384fd001d914fc78fd816cd2d203e819c8be284/examples/exon.15A3_CG32568.sim.fa
          sha256: 15620c874088b859dc2c9e7e9a4fb0a87af28cd5ea8ee88815ae91f12ad5feed
        - url: https://raw.githubusercontent.com/danny-wilson/gcat-project/d384fd001d914fc78fd816cd2d203e819c8be284/examples/exon.15A3_CG32568.yak.fa
          sha256: 6f2f62f08b7c3e34a48de1536f9b019f10b8acfa9cb0c5e7b7c36601a8f301ac
        - url: https://raw.githubusercontent.com/danny-wilson/gcat-project/de9a49c0a422aca89b7815b6ac339eff83b35774/examples/exon.9F2_CG1691.mel.fa
          sha256: aeb945cda1194d5f9a3e3a024c8dbeac03b341844a5c17ebe547c98c8edb30fa
        - url: https://raw.githubusercontent.com/danny-wilson/gcat-project/de9a49c0a422aca89b7815b6ac339eff83b35774/examples/exon.9F2_CG1691.sim.fa
          sha256: 23a482f328ce4295ae9f942a83db84a7bbcf9325c280c8f18b7993e340ee4381
        - url: https://raw.githubusercontent.com/danny-wilson/gcat-project/de9a49c0a422aca89b7815b6ac339eff83b35774/examples/exon.9F2_CG1691.yak.fa
          sha256: d98cde329de5f8265a4d00e3bda2dddd57016d1297dc3981e49d88722feea8af
    settings:
      lineages: {mel: dmel_, sim: dsim_, yak: dyak_}
      # Two loci cannot show a DFE, so these are the estimates of Wilson et al. (2011) from 100.
      fixed:
        mel:
          kappa: 2.66
          p: 0.0105
          dfe: [8143, 760, 228, 49, 42, 214, 230, 162, 87, 63, 11, 11]
        sim:
          kappa: 2.38
          p: 0.0277
          dfe: [7085, 1653, 381, 123, 54, 129, 130, 118, 138, 158, 20, 11]
        yak:
          kappa: 1.69
          p: 0.0176
          dfe: [3839, 458, 456, 364, 3114, 1246, 155, 149, 70, 31, 48, 70]
      priors:
        mu_theta: [-2.433, 0]
        log_variance_theta: [-1.84, 0]
