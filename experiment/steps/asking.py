"""Which of a page's questions a participant is asked, and reading their answers."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from experiment.common.refusals import BadAnswer, BadAnswers
from experiment.spec.expressions.evaluation import evaluate
from experiment.spec.expressions.tree import Call, Name, Node, as_tree, parse
from experiment.spec.masks import mask
from experiment.spec.question import Question, Value
from experiment.steps.page import Turn

INVALID = "error_invalid"


def read_page(turn: Turn[Any], form: Mapping[str, str]) -> dict[str, Value]:
    """Take the answer to each question that was shown. Raises BadAnswers with all that is wrong, unless time is up."""
    questions, errors, is_over = turn.questions, {}, turn.is_over
    known = turn.facts.on_page = dict(turn.first_try)
    for key, question in questions.items():
        if (tree := _open_when(turn, question)) and not evaluate(tree, turn.facts):
            continue
        try:
            known[key] = question.read(form, turn.study.language)
        except BadAnswer as error:
            errors[question.field] = error
            known[key] = _as_far_as_given(question, form, turn.study.language)
    answers = {key: known[key] for key in questions if key in known}
    for key, answer in answers.items() if not errors or is_over else ():
        question = questions[key]
        if question.valid_if and question.given(answer, "") and not evaluate(parse(question.valid_if), turn.facts):
            errors[question.field] = BadAnswer(INVALID)
            errors[question.field].message = question.message
            answers[key] = _as_far_as_given(question, {}, turn.study.language)
    if errors and not is_over:
        raise BadAnswers(errors)
    return answers


def _as_far_as_given(question: Question, form: Mapping[str, str], language: str) -> Value:
    """Read an answer as if it were optional. One that is still refused counts as declined."""
    optional = question.model_copy(update={"optional": True})
    with suppress(BadAnswer):
        return optional.read(form, language)
    return optional.read({}, language)


def _open_when(turn: Turn[Any], question: Question) -> Node | None:
    """Return a question's `when` if it depends on answers of its own page."""
    tree = None if turn.page.retry else as_tree(question.when)
    return tree if tree and turn.is_open(tree) else None


def rule_for_browser(turn: Turn[Any], question: Question) -> dict[str, Any] | None:
    """Return such a `when` in the form that static/participant/expressions.js works out."""
    return _for_browser(turn, tree) if (tree := _open_when(turn, question)) else None


def _for_browser(turn: Turn[Any], node: Node) -> dict[str, Any]:
    """Work out each part that the page cannot change, so that the page's source has no other name or answer."""
    if isinstance(node, Call) and turn.is_open(node):
        return {"call": node.function, "arguments": [_for_browser(turn, each) for each in node.arguments]}
    if isinstance(node, Name) and turn.is_open(node):
        asked = turn.study.questions[node.key]
        inputs = [
            {"field": mask(each.field), "numbers": each.numbers, "isNumber": each.is_number}
            for each in asked.inputs(node.statement)
        ]
        return {"inputs": inputs, "isMean": asked.is_mean}
    value = evaluate(node, turn.facts)
    return {"value": value} | ({"given": list(turn.facts.given(node))} if isinstance(node, Name) else {})
