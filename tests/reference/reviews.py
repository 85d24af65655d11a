"""Made-up reviews with a known structure: shared opinion words, and each domain's own."""

import random

SHARED = {
    "negative": "bad awful poor terrible useless dreadful".split(),
    "positive": "good great excellent lovely perfect superb".split(),
}
OWN = {
    "books": {"negative": "boring dull wordy".split(), "positive": "gripping witty moving".split()},
    "fans": {"negative": "noisy leaks wobbles".split(), "positive": "quiet sturdy breezy".split()},
}
TOPICS = {"books": "plot author chapter page".split(), "fans": "blade motor switch cord".split()}
FILLER = "the it is this and a of i was so for my with on".split()


def made_up(domain, size, positive_share=0.5, seed=0):
    """Texts and labels. One in four has no shared opinion word, so only adaptation can tell its class."""
    rng = random.Random(seed)
    texts, labels = [], []
    for number in range(size):
        label = "positive" if number < size * positive_share else "negative"
        words = (
            rng.choices(FILLER, k=6) + rng.choices(TOPICS[domain], k=2) + rng.sample(OWN[domain][label], 2)
        )
        words += rng.sample(SHARED[label], 2) if number % 4 else []
        rng.shuffle(words)
        texts.append(" ".join(words))
        labels.append(label)
    return texts, labels
