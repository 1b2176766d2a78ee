"""Scripts in other languages that stand on the command line. They are read, never run."""
