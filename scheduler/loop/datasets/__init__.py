"""Dataset events, from the task that emits one to the run that consumes it. Start with
`publishing`.
"""
