"""What every interface does with batches: quote, submit, control and report."""
