"""Parts of speech, noun phrases and dependency trees."""
