"""The built-in operators that need no outside system. Start with `python` or `bash`.

Sensors are in `sdk.sensors`, and the operators for SQL, HTTP and e-mail in `sdk.integrations`.
"""
