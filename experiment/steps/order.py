"""Steps in an order that is dealt to each participant."""

from collections.abc import Iterable

from experiment.common.manuscript.phrases import counted
from experiment.spec import Study
from experiment.spec.step import Order
from experiment.spec.timeline import Placed
from experiment.spec.voice import Voice
from experiment.steps.kind import Kind, References


class OrderKind(Kind[Order]):
    keys = Order

    def references(self, study: Study, step: Order) -> References:
        return [("steps", step.steps, study.steps)]

    def summary(self, study: Study, step: Order) -> str:
        return step.order

    def sentences(self, voice: Voice, step: Order, placed: Placed) -> Iterable[str]:
        order = "a random order" if step.order == "random" else "counterbalanced order"
        return [f"they {voice['complete/completed']} {counted(len(placed.children), 'part')}, in {order}"]
