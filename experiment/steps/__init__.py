"""One module for each kind of step, with its keys and all that it declares."""
