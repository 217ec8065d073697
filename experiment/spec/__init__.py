"""The study file as typed data. It knows what all steps and questions have in common, and none of their kinds."""

from experiment.spec.mistakes import StudyError
from experiment.spec.study import Study

__all__ = ["Study", "StudyError"]
