# 331 genes of nine primates. Their authors chose them for signs of selection, so they are no random
# sample. The foreground is the ancestor of the Old World monkeys.
analyses:
  primates:
    method: branch_site
    inputs:
      alignments: {dataset: primate_genes}
      tree: {dataset: primate_tree}
    settings:
      foreground:
        old_world_monkeys: {stem: [Macaca_mulatta, Chlorocebus_sabaeus]}
      reference_taxon: Homo_sapiens
