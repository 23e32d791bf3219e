"""Find by simulation how many rows a logistic regression needs: the `size` command.

`questions` runs the `search`, whose `trials` bracket the size and narrow its `crossing`. That gives
an `answer`, which `summary`, `result` and `figure` present.
"""
