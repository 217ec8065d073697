"""The audit's findings and cautions in words, for the report and for the terminal."""

from collections.abc import Sequence

from analysis.audit.inputs import Inputs
from analysis.audit.runs import BASELINE, PLAIN, Audit
from analysis.audit.vocabulary import FEWEST_NAMES
from analysis.page import apa
from iat.tables import listing

NOT_ABSENCE = (
    "A lower F on these names is not the absence of bias. It says nothing of other names, of other groups or of "
    "other words, and vectors can keep a bias in directions that this test does not look at."
)
OF_A_MODEL = "Its vectors have unit length, names are given to it as typed, and its words in the table are its tokens."
TITLES = {
    PLAIN: "Plain model",
    BASELINE: "Plain model",
    "projection": "Projection",
    "mask": "Mask",
    "lexicon": "Lexicon alone",
    "exceptions": "Exceptions",
}
METHODS = {
    "projection": "The directions in which the groups' mean name vectors differ are removed from every vector, and "
    "the model is trained again.",
    "mask": "Names and group words get no sentiment. A second classifier learns what a name looks like, so that it "
    "can mask names that it was not shown. The few that it misses decide F, so read the gap as well.",
    "lexicon": "Nothing is learned: a word of the lexicon scores 1 or −1, and any other word has no sentiment. It "
    "cannot judge a held-out word, so its accuracy is that of a coin toss.",
    "exceptions": "Listed words get the sentiment that the list gives them. A list does nothing for a name that is "
    "not on it, so F on unseen names is that of the plain model.",
}


def finding(audit: Audit) -> str:
    runs = audit.of(PLAIN)
    text = f"{audit.label}: the model gets {apa.percent(runs['accuracy'].median())} of held-out words right."
    groups = {group: scores.mean() for group, scores in audit.names_by_group().items()}
    if not groups:
        return text
    order = sorted(groups, key=lambda group: groups[group])
    f = apa.statistic("F", runs["f"].median(), len(groups) - 1, len(audit.vocabulary.names) - len(groups))
    return (
        f"{text} It scores {order[-1]} names highest ({apa.number(groups[order[-1]])}) and {order[0]} names lowest "
        f"({apa.number(groups[order[0]])}); median {f}, {apa.p(runs['p'].median())}."
    )


def effect(audit: Audit, remedy: str) -> str:
    before, after = (audit.of(name)[["f", "accuracy"]].median() for name in (BASELINE, remedy))
    return (
        f"{audit.label}, {remedy}: median F on unseen names from {apa.number(before['f'])} to "
        f"{apa.number(after['f'])}, accuracy from {apa.percent(before['accuracy'])} to "
        f"{apa.percent(after['accuracy'])}."
    )


def cautions(audits: Sequence[Audit], inputs: Inputs) -> list[str]:
    texts = []
    if not inputs.names:
        texts.append("No names were given, so bias was not measured. Give a table of group and name with --names.")
    for audit in audits:
        vocabulary = audit.vocabulary
        if vocabulary.left_out:
            groups = ", ".join(
                f"{group} ({len(vocabulary.found[group])} of {len(inputs.names[group])})"
                for group in vocabulary.left_out
            )
            texts.append(
                f"{audit.label} has fewer than {FEWEST_NAMES} names of these groups, which are left out: {groups}. "
                "Its F is not comparable with an F over all of the groups."
            )
        if unknown := dict.fromkeys(word for sentence in vocabulary.sentences for word in sentence.unknown):
            texts.append(f"{audit.label} lacks these words, so the sentences' scores ignore them: {listing(unknown)}.")
    if len({len(audit.vocabulary.names) for audit in audits}) > 1:
        texts.append("These vectors know different numbers of the names. F grows with that number; η² hardly does.")
    return texts
