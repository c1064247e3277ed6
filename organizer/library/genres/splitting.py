"""Tell several genres in one text field ("Jazz, Funk") from one name with a separator in it ("Pop/Rock")."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache

from organizer.genre_names import is_web_address, spelling_key

# No genre has one of these in its name. Mp3tag shows several values with two backslashes between them.
_ALWAYS = re.compile(r"[;|\0\r\n]|\\+")
# These may be part of a name, and always are between brackets: "Techno (Peak Time / Driving)".
_MAYBE = [re.compile(rf"{sign}(?![^()]*\))") for sign in ("[,，、]", "/", ">")]
# The last item of a list of words, as in "Folk, World, & Country".
_LAST_OF_LIST = re.compile(r"\s*(&|and)\s", re.IGNORECASE)

# Single genres at AllMusic, Discogs, iTunes and in ID3v1.
_COMPOUNDS = {
    spelling_key(name)
    for name in ("Pop/Rock", "Pop/Funk", "Funk / Soul", "Singer/Songwriter", "Hip-Hop/Rap", "R&B/Soul", "Dance/EDM")
}
_LONGEST_RUN = 3  # Parts of one name; Discogs' longest has three.
_HABIT = 3  # A compound on this many tracks is taken for somebody's name, unless its parts are in use too,
_STRAY = 5  # which takes a part alone on one track for each five of the compound's.


class Splitter:
    """`fields`: the number of tracks for each genre field. `names`: those that the user is known to mean."""

    def __init__(self, fields: Mapping[str, int], names: Collection[str]) -> None:
        self._names = set(map(spelling_key, names))
        self._split_value = cache(lambda value: self._split(value, 0))
        self._whole: Counter[str] = Counter()
        self._alone: Counter[str] = Counter()
        for field, count in fields.items():
            for value in _ALWAYS.split(field):
                self._whole[spelling_key(value)] += count
                for item in _MAYBE[0].split(value):
                    if not any(sign.search(item) for sign in _MAYBE):
                        self._alone[spelling_key(item)] += count * (item == value)

    def __call__(self, field: str) -> list[str]:
        if ";" not in field and spelling_key(field) in self._names:
            return [field.strip()]
        return [name for value in _ALWAYS.split(field) for name in self._split_value(value.strip()) if name]

    def _split(self, text: str, level: int) -> list[str]:
        if level == len(_MAYBE) or (is_web_address(text) and " " not in text.strip()):
            return [text.strip()]
        sign = _MAYBE[level].search(text)
        parts, names = _MAYBE[level].split(text), []
        while parts:
            runs = range(min(len(parts), _LONGEST_RUN), 1, -1)
            length = next((n for n in runs if level < 2 and self._is_one(parts[:n], listed=level == 0)), 1)
            names += [sign[0].join(parts[:length]).strip()] if sign and length > 1 else self._split(parts[0], level + 1)
            del parts[:length]
        # Of "House > Deep House", the last is the main genre.
        return names[::-1] if level == 2 else names

    def _is_one(self, parts: list[str], *, listed: bool) -> bool:
        key, own = spelling_key("".join(parts)), [spelling_key(part) for part in parts]
        if not all(map(str.strip, parts)):
            return False
        if key in self._names or (listed and _LAST_OF_LIST.match(parts[-1])):
            return True
        if listed or self._names.intersection(own):
            return False
        usual = self._whole[key] >= _HABIT or key in _COMPOUNDS or self._alone[key] > 0
        return usual and _STRAY * max(self._alone[each] for each in own) < max(self._whole[key], 1)
