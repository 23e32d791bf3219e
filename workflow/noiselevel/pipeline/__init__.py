"""What the Snakefile needs: the settings, the study, its jobs and their steps, and the results."""
