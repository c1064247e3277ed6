"""Read the YAML of a config file without YAML's surprises."""

from pathlib import Path
from typing import Any

import yaml

from organizer.errors import OrganizerError


class _Loader(yaml.SafeLoader):
    """Leaves words and numbers as text for validation to convert, so that a genre may be called `No` or `1980`."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(":null")]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # PyYAML lets the last of two equal keys win, which would silently drop a whole section.
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' appears twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise OrganizerError(f"{path}{line}: {error.problem}.") from None
    except yaml.YAMLError:
        raise OrganizerError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
