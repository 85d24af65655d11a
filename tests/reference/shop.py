"""Made-up reviews of an online shop, each with the problems that were planted in it."""

import random

PROBLEMS = {
    "late": [
        "the parcel arrived late",
        "delivery was delayed again",
        "my order was delivered late",
        "the delivery was late",
    ],
    "refund": [
        "they refused to refund me",
        "I never got my refund",
        "my refund still has not come",
        "no refund was given",
    ],
    "rude": [
        "the staff were rude",
        "the agent was so rude to me",
        "a rude employee hung up on me",
        "really rude staff",
    ],
    "crash": [
        "the app keeps crashing",
        "the app crashes at checkout",
        "it crashes when I open it",
        "the app crashed twice",
    ],
    "password": ["my password is never accepted", "I cannot reset my password", "the password reset fails"],
}
RATES = {"late": 0.2, "refund": 0.14, "rude": 0.1, "crash": 0.07, "password": 0.015}
CIRCUMSTANCES = [
    "",
    "",
    "on Monday",
    "on Friday",
    "in Chicago",
    "in London",
    "on my iPhone",
    "last week",
    "in March",
]
PRAISE = [
    "The prices are low",
    "Good low prices",
    "The shirts fit perfectly",
    "Everything fits well",
    "Lovely soft fabric",
]
VERDICTS = [
    "Great shop!",
    "Love this shop.",
    "Awful shop.",
    "Never again.",
    "Worst shop ever!",
    "Highly recommend.",
]
FILLER = "I ordered {} {} for my {}."
WORDS = (
    "two three some blue red green new black".split(),
    "socks hats scarves gloves belts ties coats jumpers".split(),
    "son aunt niece uncle wife husband".split(),
)


def reviews(count, seed=0):
    """The texts, and for each problem the rows that have it."""
    rng, texts, rows = random.Random(seed), [], {problem: [] for problem in PROBLEMS}
    for row in range(count):
        sentences = [FILLER.format(*map(rng.choice, WORDS)), rng.choice(VERDICTS)]
        for problem, rate in RATES.items():
            if rng.random() < rate:
                rows[problem].append(row)
                sentence = f"{rng.choice(PROBLEMS[problem])} {rng.choice(CIRCUMSTANCES)}".strip()
                sentences.append(f"{sentence[0].upper()}{sentence[1:]}.")
        sentences += [f"{rng.choice(PRAISE)}."] * (rng.random() < 0.5)
        texts.append(" ".join(rng.sample(sentences, len(sentences))))
    return texts, rows
