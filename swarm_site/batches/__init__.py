"""What the batch commands share: their options, their progress bar and their tables."""
