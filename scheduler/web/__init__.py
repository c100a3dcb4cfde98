"""The HTTP listener: webhooks, the API, the pages and metrics. Start with `app`.

Like the command line, it parses a request, calls an action and renders the result.
"""
