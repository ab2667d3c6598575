"""Auditing a batch, and choosing the pairs that people label."""
