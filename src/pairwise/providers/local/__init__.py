"""A Hugging Face model that runs inside a worker."""
