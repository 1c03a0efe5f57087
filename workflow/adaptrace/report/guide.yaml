# What the report says of each method. guide.py explains the keys.
population_sites:
  label: Polymorphism and divergence
  methods: >
    Substitutions and SNPs were counted at the 0-fold and 4-fold degenerate sites of protein-coding genes
    (isoforms: {{ isoforms }}; genetic code {{ genetic_code }}; rules: {{ rules }}), and polarised with
    {% if inputs.ancestor %}an ancestral sequence{% elif inputs.maf or inputs.outgroup_genomes %}outgroup
    genomes{% else %}outgroup samples{% endif %}. A SNP counted from a derived allele frequency of
    {{ min_derived_frequency }}.
    {% if min_call_rate %}Sites needed a call rate of {{ min_call_rate }}.{% endif %}
    {% if inputs.callable %}Sites outside the callable mask were left out.{% endif %}
    {% if inputs.chain %}The sites were lifted from a related genome.{% endif %}
    {% if changes != "all" %}Only these changes were counted: {{ changes }}.{% endif %}
  units: genes
  filters: filters
  tables:
    genes: {title: Genes, columns: [gene, name, status, contig, n_func, dn, pn, n_neut, ds, ps]}
  figures:
    overview:
      - Filters and frequency spectra
      - The share of coding bases that each filter removed, and the SNPs by derived allele frequency. An excess of
        rare SNPs at 0-fold sites points to weakly harmful mutations.

orthologs:
  label: Orthologs
  headline: ^(Aligned|Joined)
  methods: >
    Orthogroups with at least {{ min_species }} species were used (paralogs: {{ paralogs }}).
    {% if inputs.cds or inputs.genomes %}Their proteins were aligned with FAMSA and turned back into codons
    (genetic code {{ genetic_code }}), {{ "and doubtful stretches were masked" if mask else "with no masking" }}.{% endif %}
    {% if inputs.counts %}Read counts were joined by orthogroup.{% endif %}
  units: genes
  tables:
    groups: {title: Orthogroups}
    species: {title: Species}
  figures:
    overview:
      - Genes of each species
      - What became of each species' genes, how much was masked, and the depth of its samples. A species with a poor
        annotation or a shallow library stands out in the upper row.

mk_regression:
  label: MK regression
  headline: ^(alpha|Model)
  methods: >
    The rate of adaptive substitution, omega_a, was regressed on features of genes and sites by the MK regression
    (Huang 2022), with {{ "local and with shared" if neutral_rates == "both" else neutral_rates }} neutral rates.
    {% if features or inputs.features %}The features were {{ (features or inputs.features) | join(", ") }}.{% endif %}
    Features were {{ "" if standardize else "not" }} standardised, and their default transform was {{ transform }}.
    {% if clusters != "sites" %}Standard errors and tests were clustered ({{ clusters }}).{% endif %}
  citations:
    - &huang Huang (2022), Dissecting genomic determinants of positive selection with an evolution-guided regression
      model, Molecular Biology and Evolution.
  units: genes
  tables:
    coefficients:
      title: Coefficients
      columns: [model, neutral_rates, block, term, estimate, se, p_value, status, verdict, reason]
    genes: {title: Genes, columns: [gene, status, omega_a, omega_a_shared, n_func, dn, pn, n_neut, ds, ps]}
  figures:
    regression:
      - Slopes of adaptation
      - The change in ln omega_a with each feature, alone and with the others held constant, and the correlations
        between features. A slope that appears only with shared neutral rates may follow neutral diversity, not
        adaptation.
    pooled:
      - Pooled estimates
      - Divergence against polymorphism over all sites, and the share of adaptive substitutions, alpha, that follows,
        with 95% intervals.
    gc_conservative:
      - Biased gene conversion
      - Estimates from all changes, and from those that leave GC content alone. Where they differ, biased gene
        conversion may pass for selection.
    recovery:
      - Estimates and truth
      - The estimated slopes beside those that were planted.

mk_groups:
  label: MK tests of groups
  headline: ^All
  methods: >
    alpha and omega_a were compared between groups of genes (Huang 2022), with {{ resamples }} bootstrap samples of
    genes and as many permutations ({{ test }} statistic).
    {% for name, contrast in contrasts.items() if contrast.match %}For {{ name }}, genes were matched on
    {{ contrast.match | join(" and ") }} by propensity score. {% endfor %}
    Single genes{{ " and gene sets" if inputs.gene_sets }} were tested by Fisher's exact test.
    q-values are Benjamini and Hochberg's.
  citations: [*huang]
  units: genes
  tables:
    contrasts:
      title: Contrasts
      columns: [contrast, status, n_high, n_low, omega_a_high, omega_a_low, p_value, q_value]
    genes:
      title: Genes
      columns: [gene, status, dn, pn, ds, ps, alpha, direction_of_selection, p_value, q_value]
      first_by: p_value
  figures:
    contrasts:
      - Groups of genes
      - Each group's omega_a, with its bootstrap distribution.
    distributions:
      - Features of the groups
      - Box plots of the chosen features in the two groups of each contrast.
    quantiles:
      - Groups within quantiles
      - omega_a of both groups in each quantile of a second feature, with 95% intervals. A star marks q ≤ 0.05.
    balance:
      - Balance
      - How much the groups differ in the matched features, before and after matching. It should end near zero.
    enrichment:
      - Enriched gene sets
      - The most significant sets that are commoner in the high group than in its background.
    asymptotic:
      - alpha by allele frequency
      - alpha in each frequency bin, the fitted curve, and its end with a 95% interval. Weakly harmful SNPs pull
        alpha down at low frequencies.
    genes:
      - Single genes
      - The SNPs that each gene's own estimate rests on, its MK test, and the residuals of the linear regression.

branch_site:
  label: Branch-site test
  headline: ^(Branch-site|Strongest|\w+:.* significant at)
  methods: >
    Codon models ({{ models | join(", ") }}) were fitted to each gene by maximum likelihood, with
    {{ codon_frequencies }} codon frequencies and genetic code {{ genetic_code }}.
    Columns with gaps were {{ "removed" if clean_data else "kept" }}.
    {% if models | select("in", ["A", "A_alt", "A_null"]) | list %}Positive selection on
    {{ "each branch in turn" if foreground == ["each"] else "the chosen branches" if foreground else "the marked branches" }}
    was tested by branch-site test 2 (Zhang, Nielsen and Yang 2005), against chi-square with one degree of freedom,
    and sites were ranked by Bayes empirical Bayes (BEB).{% endif %}
    The false discovery rate was held at {{ fdr }} by Benjamini and Hochberg's method.
  citations:
    - Zhang, Nielsen and Yang (2005), Evaluation of an improved branch-site likelihood method for detecting positive
      selection at the molecular level, Molecular Biology and Evolution.
  units: tests
  tables:
    tests:
      title: Genes
      columns: [gene, foreground, status, significant, statistic, p_value, q_value, omega2, n_beb_95, cautions]
      first_by: p_value
    other_tests:
      title: Other tests
      columns: [gene, foreground, test, status, significant, statistic, p_value, q_value]
      first_by: p_value
    recovery: &recovery {title: Calls and truth}
  figures:
    tree:
      - Branches tested
      - The unrooted tree, not to scale. Check that the foreground is the one that you meant.
    p_values:
      - P-values
      - The tests against what chance alone would give. About half of all genes have a statistic of 0 and p = 1.
    top_genes:
      - Sites of the strongest genes
      - The BEB probability that each codon was under positive selection, with each gene's cautions.

gammamap:
  label: gammaMap
  headline: "of replacing mutations are inviable|^The paper's A"
  methods: >
    Selection coefficients of codons and each lineage's distribution of fitness effects were estimated from
    polymorphism and divergence by gammaMap (Wilson et al. 2011; {{ model | replace("_", " ") }} model, genetic code
    {{ genetic_code }}). {{ chains }} chains were tuned for {{ warmup }} sweeps, and run until the shared parameters had an
    effective sample size of {{ min_ess }} and an R-hat under {{ max_rhat }}, or for {{ max_sweeps }} sweeps.
    {% if fixed %}Some parameters of {{ fixed | join(", ") }} were fixed.{% endif %}
  citations:
    - Wilson, Hernandez, Andolfatto and Przeworski (2011), A population genetics-phylogenetics approach to inferring
      natural selection in coding sequences, PLoS Genetics.
  units: genes
  tables:
    genes:
      title: Genes
      columns: [locus, lineage, status, codons, positive_codons, p_positive, p_viable, mean_gamma, dn, ds, pn, ps]
      most_first: [p_positive]
    parameters: {title: Parameters}
  figures:
    dfe:
      - Fitness effects
      - The share of each selection class among amino-acid mutations, and among the substitutions that those shares
        predict. Tall bars on the right are no evidence of adaptation.
    causes:
      - Causes of substitutions
      - Substitutions that selection drove (A+), and good, neutral and bad ones that drifted (D+, D0, D−). Pale bars
        extrapolate to unseen codons. The prior keeps A+ above zero, so it is no test for adaptation.
    genes:
      - Genes
      - Each gene's MK ratios, its mean selection coefficient, and its codons' probabilities of positive selection.
    codons:
      - Selection along genes
      - Each codon's probability of positive selection, in each lineage. The genes have the highest and the lowest mean,
        and the strongest codon against a low mean. Marks above show the changes.
    autocorrelation:
      - Correlation along genes
      - How far the probability of each selection class carries from one codon to the next.
    lineages:
      - Correlation between lineages
      - Whether a codon has the same selection class in two lineages. A class that is unlikely at every codon can still
        be correlated, so read it beside the fitness effects.
    traces:
      - Chains
      - The draws of the main parameters, and of the slowest. Chains that have converged overlap, with no trend.
    recovery:
      - Estimates and truth
      - The 95% intervals beside the simulated values.

expression_modes:
  label: Modes of expression evolution
  headline: ^(Of \d|If \d+% of genes shifted|There are no regimes)
  methods: >
    Brownian motion and Ornstein-Uhlenbeck models with one and with several optima were fitted to each gene's
    expression (transform: {{ transform }}) in each condition, with variance among replicates (EvoGeneX; Pal, Oliver
    and Przytycka 2023). Genes needed values in {{ min_species }} species.
    {% if rule == "simulated" %}P-values came from {{ null_draws }} genes simulated on the same tree and replicates, at each
    of the least favourable null parameters. The false discovery rate was held at {{ fdr }} in each
    condition.{% else %}P-values and calls follow the published chi-square rule.{% endif %}
  citations:
    - Pal, Oliver and Przytycka (2020), Modeling gene expression evolution with EvoGeneX uncovers differences in
      evolution of species, organs and sexes, a preprint; published in the Journal of Computational Biology in 2023.
  units: genes
  tables:
    genes:
      title: Genes
      columns: [gene, condition, status, mode, regimes, p_adaptive, q_adaptive, p_constrained, q_constrained, mode_chi2]
      first_by: p_adaptive
    recovery: *recovery
  figures:
    calls:
      - Calls and power
      - The genes called under each rule, how the published rule leans on single species, and the effects that this
        design could detect.
    genes:
      - Genes beside the tree
      - The replicates of the strongest genes, or of those chosen, in each species.
    overlaps:
      - Constraint across conditions
      - The genes that are constrained in exactly these conditions.
    profiles:
      - Profiles of species
      - Clusters and principal components of the expression profiles. A species far from its relatives may have a
        fault in its samples.
    divergence:
      - Divergence with distance
      - How far each species' profile is from the reference species', for constrained and other genes.

expression_landscape:
  label: Fitness landscape of expression
  headline: "^[^:]+: lambda"
  methods: >
    Drift and stabilising selection on expression (transform: {{ transform }}) were estimated by fitting the
    Ornstein-Uhlenbeck curve to the divergence between all pairs of species, after standardising over genes (Bedford
    and Hartl 2009). Intervals come from {{ resamples }} resamples of the genes.
    {% if inputs.protein_rates %}The fit was repeated in sliding windows of {{ "%g" % (100 * window) }}% of the genes,
    ranked by their rate of protein change.{% endif %}
  citations:
    - Bedford and Hartl (2009), Optimization of gene expression by natural selection, PNAS.
  units: genes
  tables:
    parameters: {title: Parameters}
    genes:
      title: Genes
      columns: [gene, condition, status, lambda, sigma, equilibrium_variance, p_value, q_value]
      first_by: p_value
  figures:
    divergence:
      - Divergence with time
      - The variance between each pair of species against their distance, with the fitted curve. Without selection
        it would rise to 1.
    fitness:
      - The fitness landscape
      - The fitness of a departure from the optimum, as the estimates imply.
    windows:
      - Expression and protein rates
      - Drift and the equilibrium variance, in sliding windows of genes ranked by their rate of protein change.
    genes:
      - Genes beside the tree
      - The replicates of the most constrained genes, or of those chosen, in each species.

evidence:
  label: Joined evidence
  headline: ^(Protein change|Linked|Closest|No link|Codons)
  methods: >
    The results of {{ inputs.analyses | map(attribute="name") | join(", ") }} were joined by gene and lineage.
    Wherever a lineage had tests of both proteins and expression, its genes were put in strata of like
    {{ (["length", "expression"] + inputs.features | list) | unique | join(" and ") }}. The overlap of the calls was tested
    exactly, given each stratum's margins, and the strength of evidence by a rank correlation within strata. Both tests
    were one-sided, at a false discovery rate of {{ fdr }} over all of them. Where codons were compared, the
    branch-site test called those of significant genes with a BEB probability of {{ min_beb }} or more, and gammaMap
    those with Pr(γ > 0) above {{ min_p_positive }}.
  units: ids
  tables:
    links:
      title: Links between protein and expression
      columns: [lineage, protein, expression, condition, linked, n_both, expected, q_value, rank_correlation, q_ranks,
        n_genes, status]
    genes: {title: Genes, most_first: [protein_adaptive, expression_shifted]}
    agreement: {title: Agreement of codon calls, most_first: [n_both]}
  figures:
    links:
      - Links between protein and expression
      - Dots are the genes with both an adaptive protein and an expression shift, and the rank correlation of the two
        tests over all genes. Grey bars hold 95% of what chance gives among genes of like length and expression.
        The tests are one-sided, so only a dot to the right of its bar can be a link.
    genes:
      - Genes of the strongest comparisons
      - Each gene's evidence of adaptive protein change against its evidence of an expression shift on that lineage,
        on square-root scales.
    codons:
      - Codons by two methods
      - The probability of positive selection at each codon, by the branch-site test and by gammaMap. Both may read
        the same substitutions, so their agreement is no independent proof.

comparison:
  label: Comparison with the paper
  methods: >
    The published values of {{ paper }} were set beside ours, which were computed under the paper's own rules.
  tables:
    comparison: {title: Published values and ours}
  figures:
    comparison:
      - Published values and ours
      - Each value of the paper beside ours, with the verdict.

simulate:
  label: Simulation
  methods: >
    Data with known truth were simulated (design: {{ design }}).
  tables:
    means: {title: Mean estimates}
    rates: {title: Rates of rejection}
    accuracy: {title: Accuracy}
    recovery: {title: Estimates and truth}
  figures:
    simulations:
      - Simulated estimates
      - What the method estimates from data that were simulated with known parameters.
    tests:
      - Null distributions, false positives and power
      - The tails of both tests under their nulls, and how often each test rejects, without and with positive selection.
    site_calls:
      - Sites called
      - The share of each domain's sites that NEB and BEB call. Only domains with omega above 1 are selected.
    accuracy:
      - Accuracy of the tests of constraint
      - Recall and specificity of each rule by the strength of constraint, with and without error that a species'
        replicates share. Bands span the levels of noise.
    paths:
      - Paths of expression
      - Three paths of the Ornstein-Uhlenbeck process for each drift, sigma, and pull to the optimum, lambda.
