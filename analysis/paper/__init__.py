"""What only a study with the parts of Guilbeault et al. (2024) gets: its tests, regressions, figures and sections."""
