"""Signs that a script or an AI agent took part, beside those that each kind of step knows of."""
