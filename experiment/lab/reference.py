"""The reference of the study file's keys, as a page for those who edit in the browser."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markupsafe import Markup

from experiment.design.reference import reference_page


@cache
def reference_html() -> Markup:
    """Render the reference page without its title, its first paragraph, or its links to the other docs."""
    page = re.sub(r"\[([^]]*)]\([\w-]*\.md[^)]*\)", r"\1", reference_page().split("\n\n", 2)[2])
    return Markup(MarkdownIt("commonmark", {"html": False}).enable("table").render(page))
