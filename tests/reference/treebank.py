"""A made-up treebank of three sentence patterns, and made-up reviews with their opinions marked."""

import random

from mcx import Opinion, Span

NOUNS = "fan screen battery cable lid motor handle charger".split()
ADJECTIVES = dict.fromkeys("quiet great sturdy lovely".split(), "positive")
ADJECTIVES |= dict.fromkeys("noisy awful flimsy ugly".split(), "negative")
PATTERNS = [
    "The/DET/2/det N/NOUN/4/nsubj is/AUX/4/cop A/ADJ/0/root ./PUNCT/4/punct",
    "I/PRON/2/nsubj bought/VERB/0/root a/DET/5/det A/ADJ/5/amod N/NOUN/2/obj ./PUNCT/2/punct",
    "My/PRON/2/nmod:poss N/NOUN/3/nsubj came/VERB/0/root with/ADP/6/case the/DET/6/det N/NOUN/3/obl",
]


def conllu(count, seed=0):
    generator, lines = random.Random(seed), []
    for _ in range(count):
        for index, token in enumerate(generator.choice(PATTERNS).split(), 1):
            word, tag, head, relation = token.split("/")
            word = generator.choice({"N": NOUNS, "A": list(ADJECTIVES)}.get(word, [word]))
            lines.append(f"{index}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_")
        lines.append("")
    return "\n".join(lines) + "\n"


def reviews(count, seed=0):
    """Texts, and their opinions: with a target, with two, with none stated, and no opinion at all."""
    generator, texts, opinions = random.Random(seed), [], []
    for _ in range(count):
        first, second = generator.sample(NOUNS, 2)
        word = generator.choice(list(ADJECTIVES))
        text, targets = generator.choice(
            [
                (f"The {first} is {word}.", [first]),
                (f"I bought a {word} {first} with the {second}.", [first]),
                (f"The {first} and the {second} are {word}.", [first, second]),
                (f"It is {word}.", [None]),
                (f"My {first} came with the {second}.", []),
            ]
        )
        texts.append(text)
        opinions.append([Opinion(span(text, t), span(text, word), ADJECTIVES[word]) for t in targets])
    return texts, opinions


def span(text, words):
    return words and Span(text.index(words), text.index(words) + len(words))
