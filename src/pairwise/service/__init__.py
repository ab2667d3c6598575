"""What the service does besides HTTP: take submissions, schedule batches and share results."""
