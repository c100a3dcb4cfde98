"""The parser process, and its children that import the DAG files. Start with `pool`."""
