"""What the Snakefile needs: the settings, their jobs, the steps of those, and the results."""
