"""One module for each kind of question. Its page is the template of that name in templates/questions/."""
