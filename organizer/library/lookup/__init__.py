"""From what a person typed, such as a path, a name or a row of a sheet, to tracks."""
