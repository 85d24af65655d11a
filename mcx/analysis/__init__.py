"""The whole pipeline: from texts to sentiment, opinions and aspects."""
