"""Tells users what a DAG file imports that is unsupported or not installed. Start at `report`."""
