"""Things outside the database that the scheduler watches."""
