"""What git commands do, worked out from the repository itself. Nothing here writes to it or starts git."""
