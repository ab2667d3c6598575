"""One outline of each result, its renderers for the terminal, Markdown and HTML, and gates."""
