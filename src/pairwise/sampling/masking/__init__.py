"""Finding and replacing personal data and secrets."""
