"""Arrays in, values out. Nothing here knows of files, Snakemake or matplotlib."""
