"""Choices that the library remembers for the user, such as the encoders to keep up to date."""

import json
from typing import Any

from sqlalchemy import Connection, insert, select

from organizer.library.store.schema import preferences


def read_preference(db: Connection, name: str) -> Any:
    """None if it was never set."""
    return json.loads(db.scalar(select(preferences.c.value).filter_by(name=name)) or "null")


def write_preference(db: Connection, name: str, value: Any) -> None:
    db.execute(insert(preferences).prefix_with("OR REPLACE").values(name=name, value=json.dumps(value)))
