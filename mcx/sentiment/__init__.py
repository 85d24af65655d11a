"""The polarity of whole texts."""
