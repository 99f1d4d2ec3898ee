"""A batch's results, and the files that they are exported as."""
