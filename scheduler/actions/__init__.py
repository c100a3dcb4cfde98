"""What a person can ask for: a function for each request, shared by the commands and the API.

An action reads the store itself, and asks the leader (`leader.ask`) to change what is scheduled.
`results` says how actions declare what they return. Start with `dags` and `runs`.
"""
