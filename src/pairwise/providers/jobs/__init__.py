"""The vendors' APIs for provider jobs: OpenAI's Batch API and Anthropic's Message Batches."""
