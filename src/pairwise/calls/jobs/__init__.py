"""Provider jobs as a way to a model: writing them, waiting for them, and reading their replies."""
