"""Does and counts: intake, batches, calls, checks, the ledger, costs and the gateway."""
