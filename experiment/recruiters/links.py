"""The link that an experimenter pastes into a recruiter's form."""

from experiment.spec.recruitment import RECRUITERS, Recruiter


def link_for_recruiter(recruiter: Recruiter, url: str) -> str:
    """With the placeholders that the recruiter replaces by ids. Connect adds its parameters unasked."""
    if recruiter == RECRUITERS["prolific"]:
        names = (recruiter.person, recruiter.study, recruiter.submission)
        return url + "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in names)
    if recruiter == RECRUITERS["sona"]:
        return f"{url}?{recruiter.person}=%SURVEY_CODE%"
    return url
