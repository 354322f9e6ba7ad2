"""JSON schemas without `$ref`, `anyOf` or `prefixItems`, each of which breaks some MCP client."""

from typing import Any

from pydantic import BaseModel


def flat_schema(model: type[BaseModel], nullable: bool) -> dict[str, Any]:
    """Optional arguments are just left out, while optional results are `nullable`."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def flatten(node: dict[str, Any]) -> dict[str, Any]:
        node = {key: value for key, value in node.items() if key != "title" and value is not None}
        if reference := node.pop("$ref", None):
            node = flatten(definitions[reference.rpartition("/")[2]]) | node
        if options := node.pop("anyOf", None):
            node = flatten(options[0]) | node
            node["type"] = [node["type"], "null"] if nullable else node["type"]
        if items := node.pop("prefixItems", None):
            node["items"] = items[0]
        if "items" in node:
            node["items"] = flatten(node["items"])
        if "properties" in node:
            node["properties"] = {name: flatten(part) for name, part in node["properties"].items()}
            node.pop("additionalProperties", None)
        return node

    schema.pop("description", None)
    return flatten(schema)
