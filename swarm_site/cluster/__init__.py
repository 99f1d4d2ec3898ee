"""Several processes on one PostgreSQL: who runs, who works on what, and the move from SQLite."""
