"""The small language of conditions and computed values. Its texts are parsed into trees, and never run as code."""
