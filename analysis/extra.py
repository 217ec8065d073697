"""Checks that the optional libraries of the observational commands are installed."""

import sys
from importlib.util import find_spec


def require(*modules: str, extra: str = "observational") -> None:
    """Exit, saying how to get the optional extra, unless these top-level modules are installed."""
    # Finding a module is instant, where importing scikit-learn takes a second or more.
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        sys.exit(
            f"This command needs biaslab's {extra} extra (missing: {', '.join(missing)}).\n"
            f'In a checkout of biaslab, with its virtual environment active, run: pip install ".[{extra}]"'
        )
