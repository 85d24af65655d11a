"""The adaptive method's terms, one word at a time."""


def marked(sentence, negators, breaks, reach):
    words, left = [], 0
    for word in sentence:
        if word in negators:
            left = reach
        elif word in breaks:
            left = 0
        elif left:
            word, left = "¬" + word, left - 1
        words.append(word)
    return words


def terms(words, longest):
    sizes = range(1, longest + 1)
    return {" ".join(words[start : start + n]) for n in sizes for start in range(len(words) - n + 1)}
