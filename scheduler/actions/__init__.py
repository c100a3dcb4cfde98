"""What a person can ask for. The command line only parses, calls these and renders."""
