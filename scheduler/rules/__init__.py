"""Pure decisions: functions of state and `now`, with no I/O and no clock."""
