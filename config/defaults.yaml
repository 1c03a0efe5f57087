# Values that a configuration starts from, and the inputs and outputs of every step.
results: results
seed: 1

# Under <results>/.
report: report.html
downloads: downloads
cache: .work/calibrations
# Under <results>/<name>/, like the outputs below.
provenance: provenance.yaml

# A step runs scripts/<step>.py. Its keys:
#   inputs     the analysis's inputs that it reads
#   needs      the outputs of earlier steps that it reads
#   uses       `settings` and `seed`, if its result depends on them
#   outputs    what it writes; a configuration's `outputs` can move any that is not under work/
#   per_batch  one job for each {batch}; other steps read or write all batches
#   caches     it keeps what later runs can reuse in `cache`, and is told the number of batches
#   design     only for this value of the setting `design`
#   given      only if one of these inputs is given
#   on_request only if another analysis reads one of its outputs, or `outputs` names one
steps:
  population_sites:
    plan_sites:
      inputs: &genome_files [reference, annotation, vcf, ancestor, outgroup_vcf, callable, outgroup_callable, exclude,
        dbnsfp, sift4g, degeneracy, chain, source_genome, outgroup_genomes, outgroup_alignments, maf, sexes]
      uses: [settings]
      outputs:
        plan: work/plan.pickle
        indexes: work/indexes
        chunks: work/chunks/{batch}.pickle
    count_sites:
      per_batch: true
      inputs: [vcf, outgroup_vcf]
      needs: [plan, indexes, chunks]
      uses: [settings]
      outputs:
        batch_sites: work/sites/{batch}.arrow
        batch_counts: work/counts/{batch}.pickle
    gather_sites:
      inputs: [reference, annotation, vcf, ancestor, outgroup_vcf, dbnsfp, sift4g, degeneracy, chain,
        source_genome, outgroup_genomes, outgroup_alignments, maf]
      needs: [plan, batch_sites, batch_counts]
      uses: [settings]
      outputs:
        sites: sites.parquet
        genes: genes.tsv
        filters: filters.tsv
        spectra: spectra.tsv
        summary: summary.txt
    count_codons:
      on_request: true
      inputs: *genome_files
      uses: [settings]
      outputs:
        codons: codons.parquet
    plot_sites:
      needs: [genes, filters, spectra]
      outputs:
        overview_figure: figures/overview.png
        overview_pdf: figures/overview.pdf

  orthologs:
    plan_orthologs:
      inputs: [orthogroups, cds, genomes, annotations, counts]
      uses: [settings]
      outputs:
        plan: work/plan.pickle
        spool: work/cds.spool
        chunks: work/chunks/{batch}.pickle
    align_orthologs:
      per_batch: true
      needs: [spool, chunks]
      uses: [settings]
      outputs:
        batch_groups: work/groups/{batch}.pickle
    gather_orthologs:
      needs: [plan, batch_groups]
      uses: [settings]
      outputs:
        alignments: alignments.zip
        matrix: counts.tsv
        id_map: id_map.tsv
        groups: groups.tsv
        genes: genes.tsv
        species: species.tsv
        masked: masked.tsv
        summary: summary.txt
    plot_orthologs:
      needs: [groups, species]
      outputs:
        overview_figure: figures/overview.png
        overview_pdf: figures/overview.pdf

  mk_regression:
    fit_mk:
      inputs: [sites, counts, functional, neutral, features]
      uses: [settings, seed]
      outputs:
        fits: fits.tsv
        coefficients: coefficients.tsv
        maxima: maxima.tsv
        features: features.tsv
        correlations: correlations.tsv
        pooled: pooled.tsv
        gc_conservative: gc_conservative.tsv
        genes: genes.tsv
        coverage: coverage.tsv
        summary: summary.txt
    predict_mk:
      given: [sites, functional]
      inputs: [sites, functional, neutral, features]
      needs: [genes, coefficients, features]
      outputs:
        site_predictions: site_predictions.parquet
    plot_mk:
      needs: [coefficients, features, correlations, pooled]
      outputs:
        regression_figure: figures/regression.png
        regression_pdf: figures/regression.pdf
        pooled_figure: figures/pooled.png
        pooled_pdf: figures/pooled.pdf
    plot_conservative:
      given: [sites]
      needs: [gc_conservative]
      outputs:
        gc_conservative_figure: figures/gc_conservative.png
        gc_conservative_pdf: figures/gc_conservative.pdf
    compare_mk:
      given: [truth]
      inputs: [truth]
      needs: [coefficients, features]
      outputs:
        recovery: recovery.tsv
        recovery_figure: figures/recovery.png
        recovery_pdf: figures/recovery.pdf

  mk_groups:
    compare_groups:
      inputs: [sites, counts, spectra, features, gene_sets]
      uses: [settings, seed]
      outputs:
        contrasts: contrasts.tsv
        estimates: estimates.tsv
        bootstrap: bootstrap.tsv
        spectra: spectra.tsv
        members: members.tsv
        balance: balance.tsv
        distributions: distributions.tsv
        enrichment: enrichment.tsv
        genes: genes.tsv
        linear: linear.tsv
        coverage: coverage.tsv
        summary: summary.txt
    plot_groups:
      needs: [contrasts, estimates, bootstrap, spectra, balance, distributions, enrichment, genes]
      outputs:
        contrasts_figure: figures/contrasts.png
        contrasts_pdf: figures/contrasts.pdf
        distributions_figure: figures/distributions.png
        distributions_pdf: figures/distributions.pdf
        quantiles_figure: figures/quantiles.png
        quantiles_pdf: figures/quantiles.pdf
        balance_figure: figures/balance.png
        balance_pdf: figures/balance.pdf
        enrichment_figure: figures/enrichment.png
        enrichment_pdf: figures/enrichment.pdf
        asymptotic_figure: figures/asymptotic.png
        asymptotic_pdf: figures/asymptotic.pdf
        genes_figure: figures/genes.png
        genes_pdf: figures/genes.pdf

  branch_site:
    plan_branch_site:
      inputs: [alignments, tree]
      uses: [settings]
      outputs:
        spool: work/alignments.spool
        chunks: work/chunks/{batch}.pickle
    fit_branch_site:
      per_batch: true
      needs: [spool, chunks]
      uses: [settings, seed]
      outputs:
        batch_outcomes: work/outcomes/{batch}.pickle
        batch_sites: work/sites/{batch}.txt
    gather_branch_site:
      needs: [batch_outcomes, batch_sites]
      uses: [settings]
      outputs:
        tests: tests.tsv
        fits: fits.tsv
        sites: sites.tsv
        genes: genes.tsv
        hits: hits.tsv
        lineages: lineages.tsv
        selected_sites: selected_sites.tsv
        other_tests: other_tests.tsv
        site_model_sites: site_model_sites.tsv
        sequences: sequences.tsv
        stops: stops.tsv
        branches: branches.tsv
        summary: summary.txt
        top_sites: work/top_sites.tsv
    plot_branch_site:
      needs: [tests, other_tests, branches, top_sites]
      outputs:
        tree_figure: figures/tree.png
        tree_pdf: figures/tree.pdf
        p_values_figure: figures/p_values.png
        p_values_pdf: figures/p_values.pdf
        top_genes_figure: figures/top_genes.png
        top_genes_pdf: figures/top_genes.pdf
    compare_branch_site:
      given: [truth]
      inputs: [truth]
      needs: [tests]
      outputs:
        recovery: recovery.tsv

  gammamap:
    sample_gammamap:
      inputs: [alignments, populations, tree]
      uses: [settings, seed]
      outputs:
        parameters: parameters.tsv
        sites: sites.tsv
        genes: genes.tsv
        dfe: dfe.tsv
        correlations: correlations.tsv
        autocorrelation: autocorrelation.tsv
        lineage_correlations: lineage_correlations.tsv
        draws: draws.nc
        summary: summary.txt
        traces: work/traces.tsv
    plot_gammamap:
      needs: [parameters, sites, genes, dfe, correlations, autocorrelation, lineage_correlations, traces]
      outputs:
        dfe_figure: figures/dfe.png
        dfe_pdf: figures/dfe.pdf
        causes_figure: figures/causes.png
        causes_pdf: figures/causes.pdf
        genes_figure: figures/genes.png
        genes_pdf: figures/genes.pdf
        codons_figure: figures/codons.png
        codons_pdf: figures/codons.pdf
        autocorrelation_figure: figures/autocorrelation.png
        autocorrelation_pdf: figures/autocorrelation.pdf
        lineages_figure: figures/lineages.png
        lineages_pdf: figures/lineages.pdf
        traces_figure: figures/traces.png
        traces_pdf: figures/traces.pdf
    compare_gammamap:
      given: [truth]
      inputs: [truth]
      needs: [parameters]
      outputs:
        recovery: recovery.tsv
        recovery_figure: figures/recovery.png
        recovery_pdf: figures/recovery.pdf

  expression_modes:
    plan_expression:
      inputs: [matrix, tree, samples, regimes]
      uses: [settings, seed]
      outputs:
        plan: work/plan.pickle
    fit_expression:
      per_batch: true
      caches: true
      needs: [plan]
      outputs:
        batch_fits: work/fits/{batch}.pickle
    gather_expression:
      inputs: [gene_sets]
      caches: true
      needs: [plan, batch_fits]
      outputs:
        genes: genes.tsv
        shifts: shifts.tsv
        samples: samples.tsv
        left_out: left_out.tsv
        power: power.tsv
        permutations: permutations.tsv
        overlaps: overlaps.tsv
        sex_overlaps: sex_overlaps.tsv
        enrichment: enrichment.tsv
        pca: pca.tsv
        clusters: clusters.tsv
        divergence: divergence.tsv
        divergence_fits: divergence_fits.tsv
        summary: summary.txt
        shown: work/shown.tsv
    plot_expression:
      needs: [genes, left_out, power, overlaps, pca, clusters, divergence, divergence_fits, shown]
      outputs:
        calls_figure: figures/calls.png
        calls_pdf: figures/calls.pdf
        genes_figure: figures/genes.png
        genes_pdf: figures/genes.pdf
        overlaps_figure: figures/overlaps.png
        overlaps_pdf: figures/overlaps.pdf
        profiles_figure: figures/profiles.png
        profiles_pdf: figures/profiles.pdf
        divergence_figure: figures/divergence.png
        divergence_pdf: figures/divergence.pdf
    compare_expression:
      given: [truth]
      inputs: [truth]
      needs: [genes]
      outputs:
        recovery: recovery.tsv

  expression_landscape:
    fit_landscape:
      inputs: [matrix, tree, samples, protein_rates]
      uses: [settings, seed]
      caches: true
      outputs:
        parameters: summary.tsv
        genes: genes.tsv
        pairs: pairs.tsv
        windows: windows.tsv
        samples: samples.tsv
        summary: summary.txt
        shown: work/shown.tsv
    plot_landscape:
      needs: [parameters, pairs, windows, shown]
      outputs:
        divergence_figure: figures/divergence.png
        divergence_pdf: figures/divergence.pdf
        fitness_figure: figures/fitness.png
        fitness_pdf: figures/fitness.pdf
        windows_figure: figures/windows.png
        windows_pdf: figures/windows.pdf
        genes_figure: figures/genes.png
        genes_pdf: figures/genes.pdf

  evidence:
    join_evidence:
      inputs: [analyses, id_map, features]
      uses: [settings]
      outputs:
        genes: genes.tsv
        links: links.tsv
        codons: codons.tsv
        agreement: agreement.tsv
        ids: ids.tsv
        summary: summary.txt
        shown: work/shown.tsv
    plot_evidence:
      needs: [links, shown, codons]
      outputs:
        links_figure: figures/links.png
        links_pdf: figures/links.pdf
        genes_figure: figures/genes.png
        genes_pdf: figures/genes.pdf
        codons_figure: figures/codons.png
        codons_pdf: figures/codons.pdf

  comparison:
    compare_published:
      inputs: [tables]
      uses: [settings]
      outputs:
        comparison: comparison.tsv
        summary: summary.txt
        comparison_figure: figures/comparison.png
        comparison_pdf: figures/comparison.pdf

  simulate:
    simulate_clade:
      design: clade
      uses: [settings, seed]
      outputs:
        reference: reference.fa
        annotation: genes.gff3
        vcf: calls.vcf.gz
        ancestor: ancestor.fa
        outgroup_vcf: outgroup.vcf.gz
        callable: callable.bed
        gene_table: gene_features.tsv
        truth: truth.tsv
        true_counts: true_counts.tsv
        summary: summary.txt
    simulate_databases:
      design: clade
      uses: [settings, seed]
      outputs:
        source_genome: relative/genome.fa
        source_annotation: relative/genes.gff3
        chain: relative/to_reference.chain
        dbnsfp: relative/dbnsfp.txt.gz
        genetic_map: relative/genetic_map.txt
        neutral_regions: relative/neutral.bed
        track: relative/conservation.bedGraph
        residues: relative/exposure.tsv.gz
        tissues: relative/tissues.tsv
        edges: relative/interactions.tsv
        gene_sets: relative/pathways.gmt
        id_map: relative/symbols.tsv
    simulate_alignments:
      design: clade
      uses: [settings, seed]
      outputs:
        alignments: alignments.zip
        loci: loci.zip
        tree: species.nwk
        selected_genes: selected_genes.tsv
    simulate_expression:
      design: clade
      uses: [settings, seed]
      outputs:
        matrix: expression.tsv
        expression_truth: expression_truth.tsv
    simulate_bird:
      design: bird
      uses: [settings, seed]
      outputs:
        reference: reference.fa
        annotation: genes.gff3
        vcf: calls.vcf.gz
        callable: callable.bed
        sexes: sexes.tsv
        near_genome: near.fa
        near_alignment: near.paf
        far_genome: far.fa
        far_alignment: far.chain
        maf: outgroups.maf.gz
        gene_table: gene_features.tsv
        truth: truth.tsv
        true_counts: true_counts.tsv
        summary: summary.txt
    simulate_fish:
      design: fish
      uses: [settings, seed]
      outputs:
        orthogroups: Orthogroups.tsv
        cds: cds.zip
        genomes: genomes.zip
        annotations: annotations.zip
        counts: counts.zip
        tree: species.nwk
        selected_genes: selected_genes.tsv
        expression_truth: expression_truth.tsv
        true_genes: true_genes.tsv
        summary: summary.txt
    simulate_mk:
      design: mk_regression
      per_batch: true
      uses: [settings, seed]
      outputs:
        batch_estimates: work/estimates/{batch}.tsv
    gather_mk_simulations:
      design: mk_regression
      needs: [batch_estimates]
      outputs:
        estimates: estimates.tsv
        means: means.tsv
        summary: summary.txt
    plot_mk_simulations:
      design: mk_regression
      needs: [means]
      outputs:
        simulations_figure: figures/simulations.png
        simulations_pdf: figures/simulations.pdf
    simulate_branch_site:
      design: branch_site
      per_batch: true
      uses: [settings, seed]
      outputs:
        batch_replicates: work/replicates/{batch}.tsv
    gather_branch_site_simulations:
      design: branch_site
      needs: [batch_replicates]
      outputs:
        replicates: replicates.tsv
        rates: rates.tsv
        site_calls: site_calls.tsv
        summary: summary.txt
    plot_branch_site_simulations:
      design: branch_site
      needs: [replicates, rates, site_calls]
      outputs:
        tests_figure: figures/tests.png
        tests_pdf: figures/tests.pdf
        site_calls_figure: figures/site_calls.png
        site_calls_pdf: figures/site_calls.pdf
    simulate_gammamap:
      design: gammamap
      uses: [settings, seed]
      outputs:
        alignments: loci.zip
        truth: truth.tsv
        summary: summary.txt
    simulate_modes:
      design: expression_modes
      inputs: [tree]
      uses: [settings, seed]
      outputs:
        accuracy: accuracy.tsv
        summary: summary.txt
        accuracy_figure: figures/accuracy.png
        accuracy_pdf: figures/accuracy.pdf
    simulate_landscape:
      design: expression_landscape
      inputs: [tree]
      uses: [settings, seed]
      outputs:
        recovery: recovery.tsv
        equilibrium: equilibrium.tsv
        paths: paths.tsv
        summary: summary.txt
        paths_figure: figures/paths.png
        paths_pdf: figures/paths.pdf
        simulations_figure: figures/simulations.png
        simulations_pdf: figures/simulations.pdf
