"""The API's description, made from the routes and the models that validate their requests."""

import inspect
import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from ctxstream.api.http.call import TOKEN_PARAMETER, Route
from ctxstream.request.options import MAX_DOCUMENT_NAME_BYTES, SESSION_NAME

Json = dict[str, Any]

_PATH_SCHEMAS: dict[str, Json] = {
    "session": {"pattern": f"^{SESSION_NAME}$"},
    "document": {"maxLength": MAX_DOCUMENT_NAME_BYTES},
}


def describe(routes: Sequence[Route]) -> Json:
    schemas: Json = {}

    def schema_of(model: Any) -> Json:
        if model is None:
            return {"type": "string", "format": "binary"}
        # In a list, so that a named type becomes a reference.
        schema = TypeAdapter(list[model]).json_schema(ref_template="#/components/schemas/{model}")
        schemas.update(schema.pop("$defs", {}))
        return dict(schema["items"])

    paths: dict[str, Json] = {}
    for route in routes:
        bodies = {media: {"schema": schema_of(model)} for media, model in route.bodies.items()}
        replies: Json = {media: {} for media in route.other_replies}
        if route.reply:
            replies["application/json"] = {"schema": schema_of(route.reply)}
        parameters = _path_parameters(route) + [
            {"name": name, "in": "header", "required": True, "schema": schema_of(model)}
            for name, model in route.headers.items()
        ]
        if route.options_in_body:
            bodies["application/json"] = {"schema": schema_of(route.options)}
        else:
            parameters += [
                _query_parameter(*field)
                for field in route.options.model_json_schema()["properties"].items()
            ]
        operation: Json = {
            "operationId": f"{route.method} {route.path}",
            "summary": inspect.getdoc(route.handler),
            "parameters": parameters,
            "responses": _responses(route, replies, schema_of(route.error)),
            "security": _security(route),
        }
        if bodies:
            operation["requestBody"] = {"content": bodies}
        if route.messages:  # OpenAPI has no word for them
            operation["x-messages"] = schema_of(route.messages)
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "ctxstream", "version": version("ctxstream")},
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer"},
                "url": {"type": "apiKey", "in": "query", "name": TOKEN_PARAMETER},
            },
        },
    }


def _path_parameters(route: Route) -> list[Json]:
    return [
        {
            "name": name,
            "in": "path",
            "required": True,
            "schema": {"type": "string", "minLength": 1, **_PATH_SCHEMAS.get(name, {})},
        }
        for name in re.findall(r"\{(\w+)\}", route.path)
    ]


def _query_parameter(name: str, schema: Json) -> Json:
    parameter = {"name": name, "in": "query", "description": schema.pop("description", "")}
    if schema.get("type") == "object":
        return {**parameter, "content": {"application/json": {"schema": schema}}}
    if "anyOf" in schema:  # a URL cannot say null; it leaves the parameter out
        schema = schema["anyOf"][0]
    return {**parameter, "schema": schema}


def _responses(route: Route, replies: Json, error_schema: Json) -> Json:
    error = {"application/json": {"schema": error_schema}}
    responses: Json = {"default": {"description": "An error.", "content": error}}
    if replies:
        responses["200"] = {"description": "Success.", "content": replies}
    elif route.method == "GET":
        responses["101"] = {"description": "The WebSocket is open."}
    else:
        responses["204"] = {"description": "Done."}
    return responses


def _security(route: Route) -> list[Json]:
    """The empty choice is for a server with no tokens set."""
    if route.is_public:
        return []
    return [{"bearer": []}, *([{"url": []}] if route.token_in_url else []), {}]
