"""Printing failures by their cause, commonest first."""

import re
from collections import defaultdict

SHOWN = 3


def print_causes(title, failures, everything=False):
    """`failures` is {name: (cause, detail)}."""
    groups = defaultdict(list)
    for name, (cause, detail) in sorted(failures.items()):
        groups[_general(cause)].append(f"{name}  {detail}".rstrip())
    if groups:
        print(f"\n{title}: {len(failures)}")
    for cause, members in sorted(groups.items(), key=lambda group: -len(group[1])):
        print(f"{len(members):5}  {cause}")
        for member in members if everything else members[:SHOWN]:
            print(f"         {member}")


def _general(cause):
    """Without the places and ids that tell one occurrence from another."""
    cause = re.sub(r"^In \S+: |/\S*/site-packages/|\bline \d+|0x[0-9a-f]+", "", cause)
    cause = re.sub(r"\b([Tt]ask|DAG) '[^']*'", r"\1 '...'", cause)
    return " ".join(cause.split())[:400]


def share(part, whole):
    return f"{part} of {whole}" + (f" ({part / whole:.1%})" if whole else "")
