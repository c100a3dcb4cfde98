"""Polls a `GitChange` trigger."""

import json
import os
import subprocess

from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.spec.triggers import GitSpec, PollRequest, PollResult, resolve_path


def poll_git(spec: GitSpec, poll: PollRequest) -> PollResult:
    """Fire if the branch has moved. The cursor is its last commit."""
    repo = resolve_path(poll.folder, spec.repo)

    def git(*arguments: str) -> str:
        # As when the scheduler was started from a hook, these would name another repository.
        env = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
        command = ["git", "-C", repo, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=env)
        if done.returncode:
            cause = done.stderr.strip() or "there is no such branch"
            raise TaskFailure(f"Cannot read the branch {spec.branch!r} of {repo}: {cause}")
        return done.stdout.strip()

    after = git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{spec.branch}^{{commit}}")
    # The first poll may come long after the trigger was made.
    before = poll.cursor or git(
        "rev-list", "-1", "--first-parent", f"--min-age={int(poll.since)}", after
    )
    event = {"type": "git", "repo": repo, "branch": spec.branch}
    events = (json.dumps(event | {"before": before or None, "after": after}),)
    return PollResult(None if after == poll.cursor else after, () if after == before else events)
