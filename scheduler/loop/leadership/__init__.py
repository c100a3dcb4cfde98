"""A scheduler's life around its passes: leading, standing by, stalls and signals. Start with
`term`.
"""
