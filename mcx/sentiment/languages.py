"""What the classifier knows of each language: its stemmer, and the words that open and close a negation."""

import re
from dataclasses import dataclass

import Stemmer


@dataclass(frozen=True)
class Language:
    """Any field may be empty: n-grams alone then stand in for stems and for negation."""

    stemmer: str | None = None
    negators: str = ""  # words that negate what follows, separated by spaces
    contrasts: str = ""  # words that end a negation, as punctuation does
    longest_term: int = 2  # in tokens
    mends: bool = True  # careless text: a negation ends with its item of a list, and English is respelled


_NORWEGIAN = Language("norwegian", "ikke ikkje aldri ingen intet uten", "men")
_LANGUAGES = {
    "en": Language(
        "english",
        "not no never n't nt cannot without nothing none neither nor hardly barely nobody "
        "dont didnt doesnt cant couldnt wont wouldnt isnt wasnt arent werent havent hasnt",
        "but however although though because except until",
    ),
    "de": Language(
        "german",
        "nicht nichts nie niemals kein keine keinem keinen keiner keines keinerlei ohne kaum weder",
        "aber sondern doch jedoch",
    ),
    "fr": Language("french", "ne n pas jamais aucun aucune rien sans ni guère", "mais cependant pourtant"),
    "es": Language(
        "spanish", "no nunca jamás ni nada sin tampoco ningún ninguno ninguna", "pero sino aunque"
    ),
    "it": Language("italian", "non mai né niente nulla senza nessun nessuno nessuna", "ma però tuttavia"),
    "pt": Language("portuguese", "não nao nunca jamais nem nada sem nenhum nenhuma", "mas porém contudo"),
    "nl": Language("dutch", "niet niets nooit geen zonder nauwelijks", "maar echter"),
    "sv": Language("swedish", "inte ej aldrig ingen inget inga utan", "men"),
    "da": Language("danish", "ikke aldrig ingen intet uden", "men"),
    "no": _NORWEGIAN,
    "nb": _NORWEGIAN,
    "nn": _NORWEGIAN,
    "ru": Language("russian", "не нет ни никогда без", "но однако зато"),
}
_CODES = {language.stemmer: code for code, language in _LANGUAGES.items()}
# In these scripts a token is one character, so a term needs more of them.
_BY_CHARACTER = "zh ja ko th lo km my zho jpn kor tha yue chinese japanese korean thai".split()
_LANGUAGES |= dict.fromkeys(_BY_CHARACTER, Language(longest_term=3))


def is_english(name: str) -> bool:
    return find_language(name).stemmer == "english"


def find_language(name: object, aliases: bool = True) -> Language:
    """Look up an ISO 639 code such as "de", "deu" or "pt-BR", or an English name such as "german".

    Release 1.0's models were fitted without `aliases`, so a three-letter code gave them only a stemmer.
    """
    if not isinstance(name, str):
        raise TypeError(f"language must be a code such as 'en' or 'ja', not {name!r}")
    code = re.split("[-_]", name.lower())[0]
    code = _CODES.get(code, code)
    if aliases and len(code) == 3 and code not in _LANGUAGES:
        from babel.core import get_global

        code = get_global("language_aliases").get(code, code).partition("_")[0]
    if code in _LANGUAGES:
        return _LANGUAGES[code]
    try:
        Stemmer.Stemmer(code)  # Snowball knows its languages by code and by name
    except (KeyError, UnicodeError):
        if re.fullmatch("[a-z]{2,3}", code):
            return Language()
        raise ValueError(f"language must be a code such as 'en' or 'ja', not {name!r}") from None
    return Language(code)
