"""A study in plain sentences: in the future tense for a preregistration, and in the past for a Method section."""
