# What one job of each step needs. Sizes are of the analysis's inputs, in unpacked megabytes.
#   mb, mb_per_mb            memory: a base (default 1000), and more for each megabyte of input
#   seconds, seconds_per_mb  CPU time with default settings: a base (default 5), and more for each
#                            megabyte of the job's share of the input
#   local                    on a cluster it is not submitted, unless it would take over a minute
# config/costs.py in the package adds what depends on settings.

download: {mb: 500, local: true}  # compute nodes often have no network
record: {mb: 500, seconds: 0.5, seconds_per_mb: 0.002, local: true}
report: {mb: 2000, local: true}

plan_sites: {mb: 2500, seconds: 2, seconds_per_mb: 0.02}
count_sites: {mb: 1000, seconds: 2, seconds_per_mb: 0.02}
gather_sites: {mb: 1000, seconds: 2, seconds_per_mb: 0.005}
count_codons: {mb: 2500, seconds: 3, seconds_per_mb: 0.1}
plot_sites: &trivial {mb: 500, seconds: 2, local: true}

plan_orthologs: {mb: 4000, seconds: 2, seconds_per_mb: 0.05}
align_orthologs: {mb: 2000, seconds: 2, seconds_per_mb: 1}
gather_orthologs: {mb: 4000, seconds: 2, seconds_per_mb: 0.02}
plot_orthologs: *trivial

fit_mk: {mb_per_mb: 1, seconds: 4, seconds_per_mb: 0.2}
predict_mk: {mb_per_mb: 1, seconds: 2, seconds_per_mb: 0.05}
plot_mk: *trivial
plot_conservative: *trivial
compare_mk: *trivial

compare_groups: {mb_per_mb: 1, seconds_per_mb: 0.1}
plot_groups: &figures {seconds: 6, local: true}

plan_branch_site: {seconds: 2, seconds_per_mb: 0.03}
fit_branch_site: {mb: 2000, seconds: 2, seconds_per_mb: 7}
gather_branch_site: {mb_per_mb: 1, seconds: 2, seconds_per_mb: 0.05}
plot_branch_site: *trivial
compare_branch_site: *trivial

sample_gammamap: {mb: 2500, mb_per_mb: 60, seconds: 20, seconds_per_mb: 500}
plot_gammamap: {mb: 1500, seconds: 6, seconds_per_mb: 1, local: true}
compare_gammamap: *trivial

plan_expression: {mb_per_mb: 20, seconds: 2, seconds_per_mb: 0.2}
fit_expression: {mb_per_mb: 20, seconds: 8, seconds_per_mb: 9}
gather_expression: {mb_per_mb: 20, seconds_per_mb: 0.5}
plot_expression: *figures
compare_expression: *trivial
fit_landscape: {mb_per_mb: 20, seconds_per_mb: 1.2}
plot_landscape: *figures

join_evidence: {mb: 2000, seconds: 3, seconds_per_mb: 0.05}
plot_evidence: {mb: 1500, seconds: 6, local: true}
compare_published: *figures

simulate_clade: {mb: 2000, seconds: 3}
simulate_databases: {mb: 2000}
simulate_alignments: {seconds: 2}
simulate_expression: {seconds: 2}
simulate_bird: {mb: 2000}
simulate_fish: {mb: 2000}
simulate_gammamap: {mb: 1500}
simulate_mk: {mb: 2000, seconds: 60}
gather_mk_simulations: *trivial
plot_mk_simulations: *trivial
simulate_branch_site: {seconds: 10}
gather_branch_site_simulations: *trivial
plot_branch_site_simulations: *trivial
simulate_modes: {seconds: 60}
simulate_landscape: {seconds: 30}
