"""The HTTP listener. Like the command line, it parses, calls an action and renders."""
