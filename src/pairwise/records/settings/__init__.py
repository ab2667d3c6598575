"""The tournament file, and each of its sections."""
