"""Runs tests/cpp/plugin_loader.cpp, whose arguments are libraries and steps for them."""

import os

from project import BUILD, run

PLUGIN = BUILD / "tests" / "cpp" / "libplugin.so"
LOADER = PLUGIN.with_name("plugin_loader")


def run_plugin(*steps, cwd=None, **variables):
    """What it prints, which includes the error of any step."""
    return run(LOADER, *steps, cwd=cwd, env=os.environ | variables).stdout
