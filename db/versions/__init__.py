"""One module per library format version."""
