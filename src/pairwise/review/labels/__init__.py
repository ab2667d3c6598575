"""The queue's items, people's labels, and what they add up to."""
