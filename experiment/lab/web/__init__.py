"""The lab's own pages: routes and forms only."""
