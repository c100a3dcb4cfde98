"""Works out what would run, with no process and a clock that jumps ahead."""
