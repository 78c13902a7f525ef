"""Modes: named presets of the ordinary search and upload options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ctxstream.errors import BadRequest
from ctxstream.model.chunk import Keeps
from ctxstream.model.passage import MAX_PASSAGE_BYTES
from ctxstream.request.options import SearchOptions


@dataclass(frozen=True, slots=True)
class Mode:
    description: str
    keeps: Keeps = "stream"
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Search options that apply unless the request sets them."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Search options that define the mode, and so override the request's."""
    needs: Mapping[str, str] = field(default_factory=dict)
    """Search options of which the request must set one, each with its name in the error message."""

    @property
    def requires_auth(self) -> bool:
        return bool(self.fixed.get("all_sessions"))


_DEFAULT = Mode("BM25, with k1 and b if given. An upload keeps every field of a chunk.")

_PRESETS = {
    ("fts5-bm25", "fts5-bm25-custom", "stream"): _DEFAULT,
    ("narrow",): Mode(
        "Content only: titles do not score. An upload keeps only content and role.",
        keeps="narrow",
        fixed={"title_weight": 0.0},
    ),
    ("query-relevant",): Mode(
        "The best three, with k1 1.8 and b 0.6.", defaults={"k1": 1.8, "b": 0.6, "k": 3}
    ),
    ("sqlite-json",): Mode("BM25 with meta filters and order=meta.KEY."),
    ("fts5-vector-rerank",): Mode(
        "BM25 blended with embedding similarity.", fixed={"rerank": True}
    ),
    ("query-only", "none"): Mode(
        "The query alone: no selection, reference, chat or events.",
        fixed={"under": [], "passage_id": [], "context_ref": None, "kind": "document"},
    ),
    ("selection-only", "strict"): Mode(
        "Only within selection_id, descendants included. The query is optional.",
        fixed={"descendants": True},
        needs={"under": "selection_id"},
    ),
    ("selection+layer-tree",): Mode(
        "As selection-only, and each hit with its ancestors, children and component.",
        fixed={"descendants": True, "related": "tree"},
        needs={"under": "selection_id"},
    ),
    ("referenced",): Mode(
        "Only among the hits of the earlier answer that context_ref names.",
        needs={"context_ref": "context_ref"},
    ),
    ("light",): Mode(
        "One passage, by selection_id or passage_id. No ranking.",
        defaults={"snippet_chars": MAX_PASSAGE_BYTES},
        fixed={"q": None, "syntax": "plain", "k": 1, "descendants": False}
        | dict.fromkeys(["typos", "expand", "rerank", "blend"], False),
        needs={"under": "selection_id", "passage_id": "passage_id"},
    ),
    ("partial",): Mode(
        "Each hit with its parent and nearest neighbours.", fixed={"related": "near"}
    ),
    ("full",): Mode(
        "Each hit with its ancestors, children and component. An upload also indexes annotations"
        " and syntax_tree.",
        keeps="full",
        fixed={"related": "tree"},
    ),
    ("static",): Mode("Complete documents only.", fixed={"state": "complete"}),
    ("streaming",): Mode(
        "Open documents too, newest first.", defaults={"order": "newest"}, fixed={"state": None}
    ),
    ("adaptive", "hybrid"): Mode(
        "A blend of documents, the latest events and chat. The answer shows the weights.",
        fixed={"blend": True},
    ),
    ("full-history",): Mode(
        "Every session that the token may read, newest first. Needs the history right; audited.",
        defaults={"order": "newest"},
        fixed={"all_sessions": True},
    ),
}

MODES: Mapping[str, Mode] = {name: mode for names, mode in _PRESETS.items() for name in names}


def choose_mode(*given: str | None) -> str | None:
    """The mode that a request names, perhaps in several places, which must then agree.

    None if each is absent or `auto`.
    """
    valid = f"Valid modes: auto, {', '.join(MODES)}."
    chosen = None
    for name in given:
        if name in (None, "", "auto"):
            continue
        if isinstance(name, str):
            name = name.replace(" ", "+")  # a URL's plus sign is read as a space
        if not isinstance(name, str) or name not in MODES:  # it may be any JSON value
            raise BadRequest("bad_mode", f"There is no mode {name!r:.80}. {valid}")
        if chosen and MODES[name] is not MODES[chosen]:
            raise BadRequest("bad_mode", f"Modes {chosen} and {name} disagree. Send one. {valid}")
        chosen = chosen or name
    return chosen


def mode_named(name: str | None) -> Mode:
    chosen = choose_mode(name)
    return MODES[chosen] if chosen else _DEFAULT


def with_preset(options: SearchOptions) -> SearchOptions:
    """Return the options with their mode's defaults and fixed values applied."""
    mode = mode_named(options.mode)
    if mode.needs and not any(getattr(options, name) for name in mode.needs):
        wanted = " or ".join(mode.needs.values())
        raise BadRequest(
            "bad_parameter", f"Mode {options.mode} needs {wanted}. Give it in a search or a watch."
        )
    unset = mode.defaults.keys() - options.model_fields_set
    preset = {**{key: mode.defaults[key] for key in unset}, **mode.fixed}
    return options.model_copy(update=preset) if preset else options
