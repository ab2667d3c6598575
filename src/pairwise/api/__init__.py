"""The Python API, which is all that the commands and the server call."""
