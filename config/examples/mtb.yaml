# Mycobacterium tuberculosis, from raw files: 150 isolates from Nunavik, called against the inferred
# ancestor of the complex.
#
# The reference is the ancestor, so sites fixed for ALT are the divergence. The isolates are so
# alike that the paper's frequency cutoff leaves too few SNPs, so it is run with and without.
analyses:
  mtb_sites:
    method: population_sites
    inputs: &files
      reference: {dataset: mtb_ancestor}
      ancestor: {dataset: mtb_ancestor}
      annotation: {dataset: mtb_genes}
      vcf: {dataset: mtb_calls}
      exclude: {dataset: mtb_repeats}
    settings:
      contig_aliases: {NC_000962: MTB_anc}
      min_derived_frequency: 0

  mtb:
    method: mk_regression
    inputs:
      sites: {from: mtb_sites}
    settings:
      features: [gene_length, gc_content]

  mtb_paper_sites:
    method: population_sites
    inputs: *files
    settings:
      contig_aliases: {NC_000962: MTB_anc}
      rules: paper
      divergence: samples

  mtb_paper:
    method: mk_regression
    inputs:
      sites: {from: mtb_paper_sites}
