from mcx._types import Array

TREE_COLUMNS: tuple[str, ...]
SENTENCE_COLUMNS: tuple[str, ...]
STRONG: int
CONTENT: int
IS_SUBJECT: int

def in_tree(heads: Array, relations: Array, roles: Array, strengths: Array, as_subject: Array) -> Array: ...
def in_sentence(bounds: Array, strengths: Array) -> Array: ...
