"""Records and cleans up the things that make passes fail. Start with `set_aside`."""
