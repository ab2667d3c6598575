"""What each result says, and in which order."""
