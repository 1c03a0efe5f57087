# adaptrace run CONFIG --profile cluster-generic --cluster-generic-submit-cmd 'qsub ...'
# The command can use {threads}, {resources.mem_mb} and {resources.runtime}, which is in minutes.
executor: cluster-generic
jobs: 100
local-cores: 2
retries: 2
keep-going: true
latency-wait: 60
