"""The numbers of the paper's tests and regressions."""

from dataclasses import dataclass

from analysis.data.dataset import Dataset
from analysis.page import Result
from analysis.paper.design import PaperData, paper_data
from analysis.paper.models import Model, fit_models
from analysis.paper.published import published_tests


@dataclass(frozen=True)
class PaperFindings:
    data: PaperData
    results: dict[str, Result]  # by their ids in results.csv
    models: list[Model]


def paper_findings(data: Dataset) -> PaperFindings | None:
    """Run the paper's tests, or return None if the study lacks its parts."""
    if not (own := paper_data(data)):
        return None
    models = list(fit_models(own))
    return PaperFindings(own, dict(published_tests(own)) | {model.id: model.result for model in models}, models)
