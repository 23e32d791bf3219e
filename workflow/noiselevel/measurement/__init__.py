"""The noise level of a user's own table."""
