"""Chooses the configuration files to store with a DAG's version. Start with `config_files`.

A run reads a *pinned* file as it was at ingest, and a *live* file from the disk.
"""
