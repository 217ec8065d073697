"""A lab: many studies on one server, with named accounts, and pages for all that the commands do."""
