"""Signing in to the pages: `routes` by link, key or provider, and `provider` for OpenID Connect."""
