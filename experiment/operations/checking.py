"""Checking a study file before it is served: its own rules, and those that need the rest of biaslab."""

from pathlib import Path

from experiment.design.loading import StudyFile, Watch, ignore, read_study
from experiment.participants.quality import FLAGS
from experiment.spec.mistakes import refuse, undefined


def check_study(path: Path, watch: Watch = ignore) -> StudyFile:
    """Read and check a study file, or raise StudyError. `watch` gets the path of each file before it is read."""
    file = read_study(path, watch)
    refuse(undefined(("analysis", "exclusions", "flags"), file.study.analysis.exclusions.flags, FLAGS))
    return file
