"""Keeping what makes a pass fail from stopping the scheduler. Start with `set_aside`."""
