"""The report's section on the follow-up IAT."""

from functools import partial

from analysis import wording
from analysis.figures.marks import SMALL_GROUPS
from analysis.page import Block, Figure, Section, apa
from analysis.paper.figures import d_by_wave
from analysis.paper.findings import PaperFindings
from analysis.wording import correlated, estimate_columns, t_columns, tested, waiting

_TITLE = "The follow-up"


def section(findings: PaperFindings) -> Section | None:
    data, plan = findings.data, findings.data.plan
    if not plan.follow_up:
        return None
    people = data.people
    if not (returned := int(people["d_follow_up"].count())):
        return Section(
            _TITLE, [waiting("a D score from the follow-up" if data.fieldwork else "the column dscore_day3")]
        )

    awaited = int((people["d_follow_up"].isna() & people["open_wave"].notna()).sum())
    due = len(people) - awaited
    others = f" Another {apa.count(awaited)} may still take the follow-up." * bool(awaited)
    blocks: list[Block] = [
        f"There is a second D score for {apa.count(returned)} of {apa.counted(due, 'participant')} "
        f"({apa.percent(returned / due)}).{others} People chose whether to return, so the conditions may be less "
        "alike here than in the first session."
    ]
    if tested(retest := findings.results["retest.correlation"]):
        blocks.append(f"In the main conditions, the two scores {correlated(retest)}.")
    else:
        blocks.append(waiting("three participants in the main conditions with both scores, to correlate them"))
    if len(both := people.dropna(subset=["d", "d_follow_up"])):
        caption = f"Mean D, with its 95% interval, among those who have both scores. {SMALL_GROUPS}"
        blocks.append(Figure("d_by_wave", caption, partial(d_by_wave, plan, both), (7, 3.2)))
    blocks.append(wording.described(data, "d_follow_up", "follow_up_means", "D at the follow-up", 3))

    tests = {each.name: findings.results[f"follow_up_welch.{each.id}"] for each in plan.contrasts}
    if any(map(tested, tests.values())):
        rows = [{"Contrast": name} | estimate_columns(test) | t_columns(test) for name, test in tests.items()]
        caption = "D at the follow-up: Welch's tests by participant, with 95% intervals."
        blocks.append(wording.results_table("follow_up", caption, rows))
    return Section(_TITLE, blocks, wording.EXPLORATORY)
