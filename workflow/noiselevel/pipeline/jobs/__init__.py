"""Name each job by a hash of all that its result depends on, and give it its command."""
