# Snakemake applies this to every run, above any cluster profile, so it holds no resources.
rerun-incomplete: true
show-failed-logs: true
quiet: [host, reason]
