import pytest

from tests.coders import Coder, hand_in, link, picture
from tests.studies import only


@pytest.fixture
def images(make_lab):
    """Makes a study with that many different pictures, and opens their job at `lab.path`."""

    def make(count, **settings):
        lab = make_lab(only("images") | {"steps.rounds.rounds": max(count, 2)}).rehearsal()
        lab.ann = hand_in(lab, "ann", *map(picture, range(count)))
        lab.path = link(lab, "images", **settings)
        lab.coder = lambda name: Coder(lab, lab.path, name)
        return lab

    return make
