"""Getting a batch's outputs, and verifying them."""
