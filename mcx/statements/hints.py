"""What a column's heading says of its statements: under "Cons", a bare "Parking" is a complaint.

A hint is a prior, added to the network's logits, so clear wording overrules it.
"""

import numpy as np

from mcx._types import Array
from mcx.text.tokens import Tokens

STRENGTH, TERSE_STRENGTH = 2.0, 3.0  # a few words often only name a topic, so the heading counts for more
TERSE_TOKENS = 4
# The column's kind by the statement's class. A non-answer gains as much as the column's own kind, and the opposite
# verdict half as much, so that "None" and "No complaints" stay what they are.
_FAVOURS = np.array(
    [
        # complaint, general, request, praise, general, other, no answer
        [1, 1, 1, 0, 0.5, 0, 1],  # complaints
        [0.6, 0.6, 1, 0, 0.5, 0, 1],  # requests
        [0, 0.5, 0, 1, 1, 0, 1],  # praise
        [0, 0, 0, 0, 0, 0, 0],  # no hint, which is -1
    ]
)


def hint_shifts(tokens: Tokens, spans: Array) -> Array:
    """What to add to each statement's logit of each class."""
    return (
        np.where(np.diff(spans) <= TERSE_TOKENS, TERSE_STRENGTH, STRENGTH)
        * _FAVOURS[tokens.hints[spans[:, 0]]]
    )
