"""What simulated people are made of. Each kind of step and question says how they answer it."""
