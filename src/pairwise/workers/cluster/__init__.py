"""Starting a private Ray, or reaching a cluster."""
