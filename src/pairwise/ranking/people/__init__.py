"""What labels on randomly drawn pairs say. docs/methods/people.md has the methods."""
