"""The shadow git store: what a command is about to change, and the way back. See docs/checkpoints.md."""
