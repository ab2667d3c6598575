"""What a batch reads from users' files."""
