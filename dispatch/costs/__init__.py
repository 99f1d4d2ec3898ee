"""Whatever reads the ledger: usage reports, lists of calls, metrics and repricing."""
