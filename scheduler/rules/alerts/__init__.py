"""Alerts for all DAGs: where they go, when they are sent, and what the messages say."""
