"""Writing users' files."""
