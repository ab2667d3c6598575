"""The console, the progress bar, logs and the keyboard."""
