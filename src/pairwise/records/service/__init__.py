"""Tokens, and the messages between a driver and whoever started it."""
