"""The subcommands of `python -m viewbridge`."""
