"""Reading a quarantine, and deciding it."""
