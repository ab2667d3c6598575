"""Release gates: what they measure, and how they decide."""
