"""What people conclude of a batch: which labels count, their verdict, and the pairs to ask next."""
