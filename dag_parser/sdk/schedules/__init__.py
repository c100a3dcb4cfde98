"""What a DAG's scheduling arguments take: timetables, calendars, partitions and demand.

Start with `timing`, which turns them into specs. `dag_parser.timetables` does the arithmetic.
"""
