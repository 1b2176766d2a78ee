"""Facts about files: whose project they are in, and whether they could be had again."""
