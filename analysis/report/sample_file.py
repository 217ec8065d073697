"""sample.csv: each participant, whether the report analysed them, and why not."""

import pandas as pd

from analysis.data.dataset import Dataset


def sample_frame(data: Dataset) -> pd.DataFrame:
    people, reason = data.participants, data.why_left_out
    analysed = reason == ""
    frame = pd.DataFrame({"condition": people["condition"], "analysed": analysed.astype(int), "reason": reason})
    for score in (each.column for each in data.plan.sortings):
        frame[f"{score}_analysed"] = (analysed & people[score].notna()).astype(int)
        frame[f"{score}_reason"] = people[f"{score}_exclusion"].where(analysed, reason)
    frame["simulated"] = int(data.simulated)
    return frame.reset_index(names="participant")
