"""Decisions about triggers. Start with `admission`, which every firing and dry run asks."""
