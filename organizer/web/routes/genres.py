"""Rename, merge and nest genres, choose their digits, and propose such changes."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Body

from organizer.library.genres import merge_within, nest_within, rename_within
from organizer.library.genres.slots import set_digit
from organizer.library.labels.seen import require_genre
from organizer.library.store.steps import Step, recorded
from organizer.web.session import Current
from organizer.web.shapes import SeenGenre

router = APIRouter(prefix="/genres")


@router.get("/proposals")
def proposals(session: Current) -> list[dict[str, Any]]:
    from organizer.library.genres.proposals import propose_changes

    return [asdict(proposal) for proposal in propose_changes(session.library)]


@router.post("/rename")
def rename(session: Current, genre: SeenGenre, name: Annotated[str, Body()]) -> dict[str, Any]:
    with recorded(session.library, "genres") as step:
        rename_within(step, _name(step, genre), name)
    return _answer(session, step)


@router.post("/merge")
def merge(session: Current, genre: SeenGenre, into: SeenGenre) -> dict[str, Any]:
    with recorded(session.library, "genres") as step:
        merge_within(step, [_name(step, genre)], _name(step, into))
    return _answer(session, step)


@router.post("/nest")
def nest(session: Current, genre: SeenGenre, into: Annotated[SeenGenre | str | None, Body()] = None) -> dict[str, Any]:
    """Text names a parent that may be new. Without one, the genre moves to the top."""
    with recorded(session.library, "genres") as step:
        nest_within(step, [_name(step, genre)], _name(step, into) if isinstance(into, SeenGenre) else into)
    return _answer(session, step)


@router.post("/digit")
def digit(session: Current, genre: SeenGenre, slot: Annotated[int | None, Body()] = None) -> dict[str, Any]:
    set_digit(session.library, genre.id, slot)
    return session.changed(f"{genre.name} has {'no key' if slot is None else f'the key {(slot + 1) % 10}'}.", None)


def _name(step: Step, genre: SeenGenre) -> str:
    return require_genre(step.genres, genre.id, genre.name).name


def _answer(session: Current, step: Step) -> dict[str, Any]:
    return session.changed(step.description if step.number else "Nothing changed.", step.number)
