"""Judge versions, baselines and calibrations."""
