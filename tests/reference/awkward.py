"""Seeded random texts, made of the pieces that tokenisers get wrong."""

import random

PIECES = [
    *"""
    The fan is quiet a I good GREAT battery internationalisation Mr etc isn can n t s ll D 7 4.5 1,000
    http://a.b/c www.x.org https &amp; &#39; &#x1F60D; &eacute; &#0; &nope; & <br/> </p> <b> <sigh> <
    . . . ... … ! ? 。 , : ; - ( ) :) ;-( ' ' ’ 't n't " “ = > / #
    â€™ â€ ‚Äô \\ \\' &amp;#39; n\ufffdt \xad dont goooood
    café É İ ß 日本 ไทย 한 ½ 😍 👍🏽 ❤️ 🇫 🇷
    """.split(),
    *[" "] * 25,
    *["\n", "\r\n", "\n\n", "\t", "\x00", "\x7f", "\ud800", "\ufffd", "\u200d", "\u0301", "\xa0", "\u2029"],
    '<a href="x">',
    "<i love it>",
]


def awkward_texts(seed, count=200, longest=40):
    generator = random.Random(seed)

    def piece():
        return chr(generator.randrange(0x20000)) if generator.random() < 0.03 else generator.choice(PIECES)

    return ["".join(piece() for _ in range(generator.randrange(longest))) for _ in range(count)]
