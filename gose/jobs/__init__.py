"""Jobs in a database: taking them, queueing their work, and reading their results."""
