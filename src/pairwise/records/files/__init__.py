"""What importing, exporting and sampling wrote."""
