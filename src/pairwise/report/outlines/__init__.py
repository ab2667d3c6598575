"""What each kind of result says: one function from its record to an `Outline`."""
