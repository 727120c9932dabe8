"""Running a strategy: the walk forward, the queue of orders and the ledger."""
