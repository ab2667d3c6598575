"""Turning labelled items into anchors and golden rows."""
