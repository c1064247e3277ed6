"""Music files: decoding them, telling them apart, and reading and writing their tags."""
