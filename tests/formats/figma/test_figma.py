import json
import math

import pytest

from ctxstream.formats.figma.stored import TOP_LINK
from tests.designs import box, node, solid
from tests.formats.reading import attempt, holding, read


def searchable(source):
    return [passage for passage in read(source, "json") if not passage.is_unlisted]


def layers(tree, **style):
    return {passage.title: passage for passage in searchable(json.dumps(tree, **style))}


def shop(rows):
    items = [node(f"2:{n}", f"Row {n}", "TEXT", characters=f"item{n}x") for n in range(rows)]
    cart = node("1:1", "Cart", "FRAME", *items, **box(375, 812))
    return {"document": node("0:0", "Document", "DOCUMENT", node("0:1", "Mobile", "CANVAS", cart))}


def test_a_layer_reads_like_css():
    shadow = {"type": "DROP_SHADOW", "offset": {"x": 0, "y": 2}, "radius": 4}
    fields = {
        **box(120, 40.004),
        "visible": False,
        "fills": [solid(0.10196, 0.4, 1), solid(1, 0, 0, visible=False)],
        "strokes": [solid(0, 0, 0, opacity=0.5)],
        "strokeWeight": 1.5,
        "strokeAlign": "INSIDE",
        "cornerRadius": 8,
        "layoutMode": "HORIZONTAL",
        "itemSpacing": 4,
        "paddingLeft": 16,
        "primaryAxisAlignItems": "SPACE_BETWEEN",
        "effects": [{**shadow, "color": {"r": 0, "g": 0, "b": 0, "a": 0.25}}],
        "blendMode": "PASS_THROUGH",
        "componentId": "9:9",
        "componentProperties": {"Label#3:0": {"type": "TEXT", "value": "Pay"}},
        "fillGeometry": [{"path": "M0 0L9 9"}],
    }
    button = layers(node("1:1", "Button", "INSTANCE", **fields))["Button"]
    assert (button.node_id, button.component_id, button.trail) == ("1:1", "9:9", [])
    assert button.content == (
        "instance; hidden; width: 120px; height: 40px; fill: #1a66ff; stroke: 1.5px #000000 50%; "
        "border-radius: 8px; Label=Pay; auto-layout: horizontal; gap: 4px; "
        "padding: 0px 0px 0px 16px; justify-content: space-between; "
        "drop-shadow: 0px 2px 4px #000000 25%; component: 9:9"
    )


def test_text_comes_first():
    style = {"fontFamily": "Inter", "fontWeight": 600, "fontSize": 14, "lineHeightPx": 20}
    label = node("1:1", "Label", "TEXT", characters="Pay now", style=style, fills=[solid(1, 1, 1)])
    assert layers(label)["Label"].content == (
        "Pay now\ntext; color: #ffffff; font: Inter 600 14px / 20px"
    )


@pytest.mark.parametrize("rows", [2, 600])
def test_in_figmas_key_order_ancestors_are_known_and_searchable(rows):
    row = layers(shop(rows))["Row 1"]
    assert (row.trail, row.keywords) == (["Mobile", "Cart"], "Mobile\nCart")


@pytest.mark.parametrize("rows", [2, 600])
@pytest.mark.parametrize("sort_keys", [False, True])
def test_links_lead_to_the_root_in_any_key_order(rows, sort_keys):
    passages = searchable(json.dumps(shop(rows), sort_keys=sort_keys))
    by_link = {passage.link: passage for passage in passages}
    chain = [holding(passages, "item1x")]
    assert chain[0].trail in (None, ["Mobile", "Cart"])
    while chain[-1].parent_link != TOP_LINK:
        chain.append(by_link[chain[-1].parent_link])
    assert [(p.node_id, p.title) for p in chain] == [
        ("2:1", "Row 1"),
        ("1:1", "Cart"),
        ("0:1", "Mobile"),
        ("0:0", ""),
    ]
    assert len(passages) == rows + 3


@pytest.mark.parametrize("sort_keys", [False, True])
@pytest.mark.parametrize("path_length", [1, 9000])
def test_an_icon_shows_its_size_and_the_colours_of_its_unnamed_vectors(sort_keys, path_length):
    drawn = {**box(9, 9), "fillGeometry": [{"path": "L1 1" * path_length}]}
    group = node("1:3", "Group 4", "GROUP", node("1:4", "Path", "VECTOR", fills=[solid(0, 0, 1)]))
    stem = node("1:2", "Vector 1", "VECTOR", strokes=[solid(1, 0, 0)], **drawn)
    found = layers(
        node("1:1", "Bell", "COMPONENT", stem, group, **box(24, 24)), sort_keys=sort_keys
    )
    assert {title: passage.content for title, passage in found.items()} == {
        "Bell": "component; width: 24px; height: 24px; vectors: #ff0000, #0000ff"
    }


def test_named_shapes_backdrops_and_a_lone_numbered_vector_keep_their_passages():
    shapes = [("Clapper", "VECTOR"), ("Rectangle 3", "RECTANGLE"), ("Vector 7", "VECTOR")]
    bell = node("1:1", "Bell", "FRAME", *(node("1:2", *shape) for shape in shapes))
    assert set(layers(bell)) == {"Bell", "Clapper", "Rectangle 3", "Vector 7"}


def test_a_nodes_response_has_searchable_descriptions():
    entry = {
        "components": {"1:1": {"key": "ab", "name": "Bell", "description": "For alerts"}},
        "document": node("1:1", "Bell", "COMPONENT"),
        "styles": {"5:1": {"key": "c", "name": "Red", "styleType": "FILL", "description": "Risk"}},
    }
    found = layers({"nodes": {"1:1": entry}})
    assert {title: (passage.node_id, passage.content) for title, passage in found.items()} == {
        "Bell (component)": ("1:1", "For alerts\ncomponent 1:1"),
        "Bell": ("1:1", "component"),
        "Red (fill style)": ("5:1", "Risk\nfill style 5:1"),
    }


def test_a_long_text_layer_repeats_its_links():
    terms = node("1:2", "Terms", "TEXT", characters="clause " * 5000)
    *pieces, page = searchable(json.dumps(node("1:1", "Page", "FRAME", terms)))
    assert len(pieces) > 4
    assert {(p.title, p.node_id, p.link, p.parent_link) for p in pieces} == {
        ("Terms", "1:2", pieces[0].link, page.link)
    }


def test_unknown_and_malformed_fields_are_shown_as_they_are():
    card = node("1:1", "Card", "FRAME", fills="teal", annotations=[{"label": "Check contrast"}])
    assert layers(card)["Card"].content == (
        "frame; fills: teal; annotations: [{label: Check contrast}]"
    )


def test_a_truncated_export_keeps_the_layers_that_were_open():
    source = json.dumps(shop(600))
    passages, error = attempt(source[: len(source) // 2], "json")
    assert error.code == "bad_document"
    assert [passage.title for passage in passages[-3:]] == ["Cart", "Mobile", ""]


def test_format_figma_says_when_there_are_no_nodes():
    _, error = attempt('{"name": "Shop", "nodes": {"1:2": null}}', "figma")
    assert "no Figma node" in error.message


def test_layers_that_differ_in_one_detail_do_not_share_a_description():
    line = {"strokes": [solid(0, 0, 0)], "strokeWeight": 1}
    changes = [{}, {"strokeWeight": 2}, {"strokeAlign": None}, {"opacity": 0}, {}]
    cards = [node("1:2", "Card", "FRAME", **line | change) for change in changes]
    assert [passage.content for passage in read(json.dumps(cards), "json")] == [
        "frame; stroke: 1px #000000",
        "frame; stroke: 2px #000000",
        "frame; strokes: [{type: SOLID, color: {r: 0, g: 0, b: 0, a: 1}}]",
        "frame; stroke: 1px #000000; opacity: 0",
        "frame; stroke: 1px #000000",
    ]


@pytest.mark.parametrize("note", ["\ud83d", "long " * 600], ids=["surrogate", "long"])
def test_details_that_cannot_be_cached_are_described_too(note):
    label = node("1:1", "Label", "TEXT", style={"fontFamily": "Inter", "note": note})
    assert layers(label)["Label"].content == "text; font: Inter"


@pytest.mark.parametrize("kind", ["TEXT_PATH", "TRANSFORM_GROUP", "SLOT", "SLIDE", "HOLOGRAM"])
def test_a_new_type_is_a_layer_wherever_it_stands(kind):
    curve = node("1:2", "Curve", kind, characters="Round we go", **box(9, 9))

    assert layers(curve)["Curve"].content.startswith(f"Round we go\n{kind.lower()[:4]}")
    assert layers(node("1:1", "Top", kind, curve), sort_keys=True)["Curve"].trail == ["Top"]


def test_a_rotated_layer_has_its_own_size_and_paints_their_opacity():
    stops = [{"color": solid(1, 0, 0)["color"]}, {"color": solid(0, 0, 1)["color"]}]
    fills = [{"type": "GRADIENT_LINEAR", "gradientStops": stops, "opacity": 0.5}]
    fills.append({"type": "IMAGE", "imageRef": "abc", "opacity": 0.25})
    card = node("1:1", "Card", "FRAME", rotation=math.pi / 2, fills=fills, **box(20, 100))
    assert layers(card)["Card"].content == (
        "frame; width: 100px; height: 20px; fill: linear-gradient(#ff0000, #0000ff) 50%, image 25%"
    )


def test_fields_that_are_only_for_reading_are_not_indexed():
    fields = {"gridColumnGap": 8, "gridRowSpan": 2, "clipsContent": True, "layoutGrow": 1}
    assert layers(node("1:1", "Cell", "FRAME", **fields))["Cell"].content == "frame"


@pytest.mark.parametrize(("length", "is_kept"), [(9, True), (9000, True), (300_000, False)])
def test_the_styles_of_parts_are_kept_up_to_a_limit(length, is_kept):
    styled = {"characterStyleOverrides": [1] * length, "characters": "a" * length}
    table = {"1": {"textDecoration": "UNDERLINE"}, "2": {"fontWeight": 900}}
    passages = searchable(json.dumps(node("1:1", "T", "TEXT", **styled, styleOverrideTable=table)))
    assert passages[-1].content.endswith("text; in part underline" if is_kept else "text")
    assert {passage.node_id for passage in passages} == {"1:1"}
