"""How two candidates' outputs differ: traits that are counted, and traits that a model proposes."""
