"""From a file to what the library stores about it. This runs in worker processes and touches no database."""
