"""Sends a task's output to its log file, masked and limited in size. Start with `output`."""
