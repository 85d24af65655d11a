"""The dependency parser's decoding, with Python lists and unbounded integers."""

from mcx._ext import arcs

MASK = 2**64 - 1
SHIFT, LEFT, RIGHT = range(3)


def combine(key, value):
    key = ((key ^ value) & MASK) * 0x9FB21C651E98DF25 & MASK
    key = (key ^ key >> 32) * 0xD6E8FEB86659FD93 & MASK
    return key ^ key >> 29


def decide(models, clear, frame, classes):
    for model in models:
        scores = dict.fromkeys(classes, 0)
        for number, pattern in enumerate(model.patterns):
            key = number * 0xD6E8FEB86659FD93
            for part, turn in zip(pattern.split("|"), (0, 13, 29, 43), strict=False):
                slot, field = part.split(".")
                value = frame[slot].get(field, 0)
                key += (value << turn | value >> 64 - turn) & MASK
            spread = (key * 0x9E3779B97F4A7C15 & MASK) * (len(model.weights) << arcs.CHECK_BITS) >> 64
            row, check = divmod(spread, 1 << arcs.CHECK_BITS)
            if model.weights[row, -1] == check:
                scores = {name: score + int(model.weights[row, name]) for name, score in scores.items()}
        best, *rest = sorted(scores, key=lambda name: -scores[name])
        if not rest or scores[best] - scores[rest[0]] > clear:
            break
    return best


def describe(words, tags):
    """The given fields of a sentence, from each token's (word, suffix, class) and (tag's name, tag's key)."""
    keys, breaks, given = [0, *(key for _, key in tags), 0], 0, []
    for at, (word, suffix, group) in enumerate(words):
        breaks += tags[at][0] in ("PUNCT", "CCONJ")
        ahead = [key for name, key in tags[at + 1 :] if name in ("PUNCT", "CCONJ", "VERB", "AUX", "SCONJ")]
        suffix = suffix * 0xC2B2AE3D27D4EB4F & MASK
        given.append([word, keys[at + 1], suffix, group, keys[at], keys[at + 2], [*ahead, 0][0], breaks])
    return given


def parse(model, given):
    """The head and relation of each token of one sentence; (-1, -1) for the root."""
    length = len(given)
    nodes = [dict(zip(arcs.GIVEN, row, strict=True)) for row in given]
    nodes += [{"word": combine(1, 2), "tag": combine(1, 2), "breaks": nodes[-1]["breaks"]}, {}, {}]
    stack, front, result = [], 0, [(-1, -1)] * length
    while front < length or len(stack) > 1:
        s0, s1, s2 = [*stack[::-1], *[length + 1] * 3][:3]
        places = (s0, s1, s2, front, front + 1, front + 2)
        frame = {slot: nodes[place] for slot, place in zip(arcs.SLOTS, places, strict=False)}
        breaks = [nodes[place].get("breaks", 0) for place in (s1, s0, front)]
        gaps = {"near": (front - s0, 7), "far": (s0 - s1, 7)}
        gaps |= {"near_breaks": (breaks[2] - breaks[1], 3), "far_breaks": (breaks[1] - breaks[0], 3)}
        frame["gap"] = {name: combine(7, min(max(gap, 0), most)) for name, (gap, most) in gaps.items()}
        legal = {SHIFT: front < length, LEFT: stack and front < length, RIGHT: len(stack) > 1}
        move = decide(model.perceptrons[:2], model.clear, frame, [move for move in legal if legal[move]])
        if move == SHIFT:
            stack.append(front)
            front += 1
            continue
        head, side = (front, "left") if move == LEFT else (s1, "right")
        frame["h"], frame["gap"]["side"] = nodes[head], combine(move, min(max(head - s0, -4), 4))
        relation = decide(model.perceptrons[2:], model.clear, frame, range(len(model.names)))
        result[stack.pop()] = head, relation
        nodes[head] |= {f"{side}_word": nodes[s0]["word"], f"{side}_tag": nodes[s0]["tag"]}
        nodes[head][f"{side}_rel"] = combine(3, relation + 5)
        nodes[head][f"{side}_rels"] = nodes[head].get(f"{side}_rels", 0) | 1 << relation % 64
    return result
