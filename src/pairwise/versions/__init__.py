"""A judge outside any batch: approving it, calibrating it and comparing its versions."""
