# 331 genes of nine primates, from van der Lee et al. (2017, Nucleic Acids Research 45:10634), with
# sequences from Ensembl 78. The authors chose them for signs of selection, so they are no random
# sample. The foreground is the ancestor of the Old World monkeys.
analyses:
  primates:
    method: branch_site
    inputs:
      alignments:
        url: https://raw.githubusercontent.com/robinvanderlee/positive-selection/c3b36e150dd32316e138d38d6d12449f0d6073f6/Supplementary_data_and_material/Visualization_and_quality_control_of_alignments_and_positive_selection_profiles/prank-codon-guidance-tcs-masked-species-sorted.aln__331_PSG.tar.gz
        sha256: d04eed2ddac03c10d695aa3b0902390ef7ab33292b798f248a474ecd29df884b
      tree:
        url: https://raw.githubusercontent.com/robinvanderlee/positive-selection/c3b36e150dd32316e138d38d6d12449f0d6073f6/Supplementary_data_and_material/Phylogenetic_Trees/codeml_M0_tree__unrooted_tree__F3X4.tre
        sha256: 0d51753e6a851a7813b3e44dd6074778b70e9fe8726981c31945d33faecdd0b7
    settings:
      foreground:
        old_world_monkeys: {stem: [Macaca_mulatta, Chlorocebus_sabaeus]}
      reference_taxon: Homo_sapiens
