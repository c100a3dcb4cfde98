"""What `dagbeat serve` runs beside the leader's loop. Start with `serve`."""
