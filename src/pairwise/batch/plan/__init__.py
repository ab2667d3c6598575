"""Before a batch runs: checking its files, estimating its cost and choosing its pairs."""
