"""The queue, its labels, and audits."""
