"""Pairs, calls, checks and outcomes."""
