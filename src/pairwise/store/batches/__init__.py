"""Batches, with their inputs, outputs, calls and outcomes."""
