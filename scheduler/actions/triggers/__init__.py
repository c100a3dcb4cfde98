"""What a person can ask about triggers. Start with `manage`, which adds and lists them."""
