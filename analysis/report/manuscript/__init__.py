"""What goes from the report into a paper: the Method section, deviations from the plan, and files for SPSS and R."""
