"""The commands, a module for each subject. `_MODULES` in `scheduler.cli` says which has which."""
