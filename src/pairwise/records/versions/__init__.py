"""Judges over time: versions, approvals and calibrations."""
