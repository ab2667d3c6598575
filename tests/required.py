"""A test that lacks a tool or its data."""

import os

import pytest


def lacking(reason):
    """Skip it, except in CI, where it fails."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
