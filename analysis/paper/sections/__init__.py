"""The report's sections on the paper's tests."""
