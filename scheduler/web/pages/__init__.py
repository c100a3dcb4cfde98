"""The web pages. They only read: their script makes changes through the API.

Start with `routes`. `views/` has a module for each page, and `templates/` has its HTML.
"""
