"""The commands. Each parses its arguments, calls `api` and renders the answer."""
