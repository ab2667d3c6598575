"""Audits, the queue, labels and quarantines."""
