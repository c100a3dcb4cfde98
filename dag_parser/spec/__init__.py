"""Frozen, typed, JSON descriptions: all that crosses between users' code and the scheduler."""
