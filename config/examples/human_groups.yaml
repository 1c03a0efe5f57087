# The matching, decile and enrichment analyses of Huang (2022), figures 4 and 5, on human genes.
# The regression of figure 5C is in human.yaml.
#
# Counts: African samples of the 1000 Genomes Project, as prepared for MKtest.jl (Murga-Moreno et
# al., after Uricchio et al. 2019). Expression: the Human Protein Atlas (Uhlen et al. 2015).
# Interactions: HuRI (Luck et al. 2020). Pathways: Reactome (Jassal et al. 2020). Gene symbols:
# Ensembl and HGNC, as listed by Di et al. 2021. Virus-interacting proteins: Enard et al. 2016.
# The files come from the repositories in the addresses below, and not all of those state a
# licence: cite the authors, and ask before you pass the files on.
analyses:
  human_groups:
    method: mk_groups
    inputs:
      counts:
        url: https://raw.githubusercontent.com/jmurga/MKtest.jl/dad0bc4492097605348d06c6c663fd0d1a4cf237/data/MKdata_tgp_may2023.txt
        sha256: d44955544b86e899b5a47f536943696d161e56dee8ac1e876e18d776e554df6f
      features:
        expression:
          expression: &atlas
            url: https://raw.githubusercontent.com/kircherlab/cfDNA/8891e408593e9adff52ce90ec0ca63c19aecd833/resources/protein_atlas/RNAtableTissue.tsv.gz
            sha256: b68632e35e93ea34e25f0c83299320c0eb1a0bb78275928f3a82ad3469c4e7d6
          statistic: mean
          transform: log
        tau: {expression: *atlas, statistic: tau, transform: none}
        degree:
          edges:
            url: https://raw.githubusercontent.com/CCSB-DFCI/HuRI_paper/16c57919f4e0c3d1a78edf90c105ed42d3022f8f/data/processed/Supplementary%20Table%209.txt
            sha256: 32ae2068cee2a5c31b23a009bcf3e94b8b35ae05a139d0fabb0119278f7c6635
          unlisted: zero
          transform: log
        virus_interacting:
          gene_list:
            url: https://raw.githubusercontent.com/jmurga/MKtest.jl/2bb5c722e2c8e4ed1cb703e06c4fdd957004472a/data/vip_list.txt
            sha256: 1e58ea5f9195d566c08f9996571c52191b3fa796888438f8146e4e408c912e67
      gene_sets:
        pathways:
          gene_sets:
            url: https://raw.githubusercontent.com/calebclass/Shiny-NanoTube/045485106bc62f37c62692ace4f375b620b63c90/data/ReactomePathways.gmt
            sha256: d77319f8c7f7dc83a715b87c003a0dfa4921854da17e9bb3933f9d5d7c046e00
          id_map:
            url: https://raw.githubusercontent.com/DavidPierreEnard/Gene_Set_Enrichment_Pipeline/7b755c0c23dd4d7c3f54c4b53e74366e4041ac8f/exdef_folder/ensembl_HGNC_file.txt
            sha256: 59bfcb79d5877fa0f2c539774968abc1fcb582a6ec61a3069ae548b0a57e8636
        tissues: {expression: *atlas, statistic: enriched}
    settings:
      contrasts:
        tau_if_expressed: {feature: tau, among: [expression > 30]}
        expression_if_specific: {feature: expression, among: [tau > 0.85]}
        tau_by_decile: {feature: tau, within: expression}
        expression_by_decile: {feature: expression, within: tau}
        hubs: {feature: degree, high: 10, low: 1}
        hubs_matched: {feature: degree, high: 10, low: 1, match: [expression, tau]}
        metabolic: {set: Metabolism}
        metabolic_matched: {set: Metabolism, match: [expression, tau]}
        virus_matched: {feature: virus_interacting, match: [expression, tau], caliper: 0.1}
      enriched: [expression_if_specific]
      distributions: [expression, tau]
      regression: [expression, tau]
