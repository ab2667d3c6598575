"""Judging a batch's pairs, with the checks around them."""
