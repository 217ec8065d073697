"""The files of a preregistration."""

from experiment.common.manuscript.markdown import as_markdown
from experiment.study.model import Study
from experiment.study.plan import PLAN_FILE, plan_of
from experiment.study.prose.preregistration import preregistration


def preregistration_files(study: Study) -> dict[str, bytes]:
    from experiment.common.manuscript.word import as_word  # loads lxml, which a server can mostly do without

    draft = preregistration(study)
    return {
        "preregistration.md": as_markdown(draft),
        "preregistration.docx": as_word(draft),
        PLAN_FILE: plan_of(study).file(),
    }
