"""What follows from a study and the declarations of its kinds: checks, measures, a person's plan, and prose."""
