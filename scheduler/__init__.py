"""The dagbeat scheduler, its store and its command line."""
