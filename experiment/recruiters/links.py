"""The link that an experimenter pastes into a recruiter's form."""

from experiment.spec.recruitment import RECRUITERS, Recruiter


def link_for_recruiter(recruiter: Recruiter, url: str) -> str:
    """Return the link with the placeholders that the recruiter replaces by ids. Connect adds its own parameters."""
    if recruiter == RECRUITERS["prolific"]:
        names = (recruiter.person, recruiter.study, recruiter.submission)
        return url + "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in names)
    if recruiter == RECRUITERS["sona"]:
        return f"{url}?{recruiter.person}=%SURVEY_CODE%"
    return url
