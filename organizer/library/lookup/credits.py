"""Read the names in artist and album tags: who leads, who is a guest, and what is only a placeholder.

All names come back as `organizer.text.simplify` gives them.
"""

import re
from collections.abc import Container
from functools import lru_cache

from organizer.text import simplify

# What rippers, players and shops write when they do not know, in the languages that they ship in.
_PLACEHOLDER = re.compile(
    r"(various|varios|vari[oa]s|diverse?|verschiedene|unknown|unbekannte[rs]?|no|new|untitled)"
    r"( (artists?|artistas?|artiesten|interpret(en)?|kunstler|performers?|composers?|album|title|disc))?"
    r"( \(.*| \d+)?|(artistes?|interpretes?|artist[ai]|album|artiest)"
    r"( (divers|inconnu|desconocido|desconhecido|sconosciuto|vari|varios))?|onbekende? \w+"
    r"|v[./ ]*a\.?|n/?a|none|null|default|anon(ymous)?|trad(itional)?|misc(ellaneous)?|singles?|downloads?"
    r"|(original )?soundtrack|ost|compilations?|non-album tracks?|title|audio cd|youtube"
    r"|разные исполнители|неизвест\w+( \w+)?|不明な\w+|未知\w*|群星|(https?://|www\.)\S+"
)
# "Little Feat & Friends" has no guest, and "with" announces one only in brackets: "Sleeping with Sirens".
_GUESTS = re.compile(r"(?:,? | ?[(\[])(?:(?:feat|ft)\. ?|(?:feat|ft|featuring):? (?!& |and )|f/ ?)| ?[(\[](?:with|w/) ")
# These always stand between two artists; the next may also be part of one name: "Earth, Wind & Fire".
_BETWEEN_ARTISTS = re.compile(r" ?; ?| / | ?\\\\ ?| [·•] | vs\.? | versus ")
_PERHAPS_BETWEEN = re.compile(r",? (?:&|and|\+|x|×|with|w/|meets|presents|pres\.?|y|e|et|und) |, ?|/|、")


def is_placeholder(name: str) -> bool:
    """Whether a simplified artist or album names nobody and nothing, like "various artists" and "unknown album"."""
    bare = name.strip("<>[]()?-_* ")
    return bool(not bare or _PLACEHOLDER.fullmatch(bare) or _PLACEHOLDER.fullmatch(name))


@lru_cache(maxsize=4096)
def main_artist(credit: str | None) -> str:
    """The first artist of a tag, without guests. Empty for a placeholder."""
    name = simplify(credit or "")
    return "" if is_placeholder(name) else _BETWEEN_ARTISTS.split(_GUESTS.split(name)[0])[0]


def artists_in(credit: str, known: Container[str] = ()) -> set[str]:
    """Every name under which a tag should be found: as a whole, without its guests, and each artist in it.

    A single word beside "&" may be part of a band's name. It counts as an artist only if all such words are `known`.
    """
    whole = simplify(credit)
    hosts, *guests = _GUESTS.split(whole)
    names = {whole, hosts}
    for host in _BETWEEN_ARTISTS.split(hosts):
        partners = _PERHAPS_BETWEEN.split(host)
        words = {partner for partner in partners if " " not in partner}
        names.update([host], partners if all(word in known for word in words) else set(partners) - words)
    for guest in (name for each in guests for name in _BETWEEN_ARTISTS.split(each.rstrip(")] "))):
        names.update([guest], _PERHAPS_BETWEEN.split(guest))
    return names
