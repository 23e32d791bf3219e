"""Write results to a folder without losing a file of the user's or leaving a stale one."""
