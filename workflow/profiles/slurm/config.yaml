# adaptrace run CONFIG --profile slurm --default-resources slurm_partition=NAME slurm_account=NAME
executor: slurm
jobs: 100
local-cores: 2
retries: 2
keep-going: true
latency-wait: 60
