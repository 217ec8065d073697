"""The `biaslab` command, for a service or a child process, which knows its Python but not its PATH."""

from experiment.cli import main

main(prog_name="biaslab")
