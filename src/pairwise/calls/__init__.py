"""The one way to any model: transport, budget, billing, rate limits and retries."""
