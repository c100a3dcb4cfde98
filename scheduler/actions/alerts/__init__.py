"""Alerts for all DAGs: `outboxes` keeps what is to be sent, and `sending` sends one message."""
