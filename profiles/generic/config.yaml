# For PBS, SGE and LSF. Give the submit command for your site; docs/cluster.md has one for each:
#   --cluster-generic-submit-cmd 'qsub -A ACCOUNT -q QUEUE ...'
executor: cluster-generic
jobs: 200
retries: 2 # memory and run time grow with each
latency-wait: 60
# A submission takes one core and works through its group of jobs in turn.
cores: 1
group-components: [cells=6, replicates=12, summaries=25, report=50]
