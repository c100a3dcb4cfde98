"""Running attempts in processes. Nothing here may import the store."""
