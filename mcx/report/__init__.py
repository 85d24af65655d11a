"""The answer for people: a few lines in the terminal, or one HTML page."""
