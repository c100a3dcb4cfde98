"""`dagbeat mcp`: tools for agents, over the Model Context Protocol.

A tool is a route of the HTTP API, called inside this process, so it has that route's checks, rights
and audit entries. `tools` lists them; start there. `server` speaks the protocol.
"""
