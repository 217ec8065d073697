"""The table of kinds of question."""

from experiment.questions.choice import Choice
from experiment.questions.likert import Likert
from experiment.questions.note import Note
from experiment.questions.number import NumberBox
from experiment.questions.rank import Rank
from experiment.questions.scale import Scale
from experiment.questions.slider import Slider
from experiment.questions.sum import ConstantSum
from experiment.questions.text import FreeText

KINDS = (Slider, NumberBox, Choice, Likert, FreeText, Scale, Rank, ConstantSum, Note)
