# Huang (2022): the MK regression. Fly and human genes stand in for the chimpanzee's, which are not
# at hand (see chimpanzee and chimpanzee_site_files).
include: [mk_simulations, flies, human, human_groups]
analyses:
  mk_simulations:
    method: simulate
    settings: {replicates: 3}

  huang_2022:
    method: comparison
    inputs:
      tables:
        flies: [coefficients]
        human: [coefficients]
        human_functions: [coefficients]
        human_groups: [contrasts, enrichment]
        human_groups_paper: [contrasts]
        mk_simulations: [estimates]
    settings: {paper: huang_2022}
