import json

import pytest

from experiment.design.loading import parse_study
from experiment.design.preregistered import deviations, plan_of, read_plan
from experiment.operations.withdrawal import discard, withdraw
from experiment.spec import StudyError
from experiment.storage.database import writing
from experiment.storage.models import Participant
from experiment.storage.site import site
from tests.studies import changed, study_source, write_example


def exported(lab):
    folder = lab.export()
    plan = read_plan((folder / "plan.json").read_text(), "plan.json")
    return plan.target, json.loads((folder / "export.json").read_text())["plan_is_certain"]


def withdraw_first(lab):
    with lab.inside():
        withdraw(lab.rows(Participant)[0].token)


def test_the_exported_plan_is_that_of_the_first_consent_even_if_that_person_withdraws(make_lab):
    make_lab({"recruitment.target": 10, "steps.rounds.rounds": 3})
    make_lab({"recruitment.target": 20}).visitor("first").go_to("instructions")
    lab = make_lab({"recruitment.target": 30})
    lab.visitor("second").go_to("instructions")
    assert exported(lab) == (20, True)
    withdraw_first(lab)
    assert exported(lab) == (20, True)
    with lab.inside(), writing():
        site().first_version_id = None  # as in data of schema 0002
    assert exported(lab) == (20, False)


def test_a_discarded_test_does_not_fix_the_plan(make_lab):
    make_lab({"recruitment.target": 10}).visitor("test").go_to("instructions")
    lab = make_lab({"recruitment.target": 20})
    lab.visitor("real").go_to("instructions")
    with lab.inside():
        discard(lab.study, lab.rows(Participant)[0].token)
    assert exported(lab) == (20, True)


def test_a_draft_from_before_the_first_consent_is_not_the_plan(make_lab):
    make_lab({"recruitment.target": 10})
    lab = make_lab({"recruitment.target": 20})
    assert exported(lab) == (20, True)
    lab.visitor().go_to("instructions")
    assert exported(make_lab({"recruitment.target": 30})) == (20, True)


def test_each_deviation_is_named_and_codes_and_labels_are_none(tmp_path):
    path = write_example(tmp_path, "grid")
    plan = read_plan(plan_of(parse_study(path.read_text(), path.parent)).file().decode(), "plan.json")

    def after(changes):
        return deviations(plan, parse_study(changed(path.read_text(), changes), path.parent))

    assert "CODE" not in plan.file().decode()
    assert after({"recruitment.codes.finished": "X1", "factors.0.levels.0.label": "Few", "title": "New"}) == []
    assert after(
        {
            "steps.results.min_seconds": 2,
            "analysis.contrasts.1": None,
            "analysis.covariates": [],
            "analysis.primary.0.outcome": "picked",
            "analysis.exclusions": {"max_failed_checks": 0},
            "recruitment.target": 700,
        }
    ) == [
        "steps.results.min_seconds: was 5.0, is now 2.0",
        "analysis.contrasts.generated_vs_search: removed",
        "analysis.covariates: removed 'about_you.age'",
        "analysis.primary: added 'picked by many_vs_few', removed 'estimate by many_vs_few'",
        "analysis.exclusions.max_failed_checks: was absent, is now 0",
        "target: was 600, is now 700",
    ]


def test_an_edited_plan_or_another_file_is_refused():
    text = plan_of(parse_study(study_source())).file().decode()
    assert read_plan(json.dumps(json.loads(text), sort_keys=True), "plan.json").target == 600
    with pytest.raises(StudyError, match="edited after"):
        read_plan(text.replace('"target": 600', '"target": 60'), "plan.json")
    for other in ("", "[]", "{}", study_source()):
        with pytest.raises(StudyError, match="is not the plan"):
            read_plan(other, "plan.json")
