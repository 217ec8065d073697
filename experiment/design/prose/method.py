"""The parts of a Method section that come from the study file alone. The report adds those that need the data."""

from collections.abc import Mapping
from dataclasses import dataclass

from experiment.common.manuscript.blocks import Block, Entry
from experiment.design.prose import analysis
from experiment.design.prose.design import design, recruitment
from experiment.design.prose.materials import coding, materials
from experiment.design.prose.procedure import procedure
from experiment.spec.study import Study
from experiment.spec.voice import Voice, filled_in


@dataclass(frozen=True)
class Method:
    recruitment: str
    ethics: str
    design: str
    materials: list[Entry]
    coding: dict[str, Entry]
    procedure: list[str]
    outcomes: Block
    exclusions: list[str]
    tests: list[Block]


def method(study: Study, flags: Mapping[str, str]) -> Method:
    voice = Voice(study, future=False, flags=flags)
    return Method(
        recruitment=recruitment(voice),
        ethics=filled_in(study.ethics, "the ethics board and its approval number"),
        design=design(voice),
        materials=list(materials(voice)),
        coding={job.id: coding(voice, job) for job in study.coding.values() if job.is_of_uploads},
        procedure=list(procedure(voice)),
        outcomes=analysis.outcomes(voice),
        exclusions=list(analysis.exclusions(voice)),
        tests=[*analysis.primary_tests(voice), *analysis.further_tests(voice)],
    )
