"""Which pairs are judged."""
