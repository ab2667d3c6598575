"""Running a stored batch: in this process, or in another that reports back."""
