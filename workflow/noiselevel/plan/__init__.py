"""What the Snakefile needs to lay out a run: checked settings, jobs and their fingerprints."""
