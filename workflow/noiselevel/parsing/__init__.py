"""Read what a user types: YAML, the kinds of value in it, and lists of parameters."""
