"""Moving a batch from one store to another."""
