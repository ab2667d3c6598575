"""The service's tokens, sign-ins and queue of batches."""
