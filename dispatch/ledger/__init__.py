"""The ledger: a call is admitted against every cap before it leaves, and settled after."""
