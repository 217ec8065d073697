"""The table of kinds of question."""

from experiment.questions.choice import Choice
from experiment.questions.likert import Likert
from experiment.questions.number import NumberBox
from experiment.questions.slider import Slider
from experiment.questions.text import FreeText

KINDS = (Slider, NumberBox, Choice, Likert, FreeText)
