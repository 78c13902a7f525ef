"""A layer's line in a read, field by field."""

import json
import math

import pytest

from ctxstream.formats.figma.details import layer_line, referenced_ids
from ctxstream.formats.figma.geometry import Placement, placement
from ctxstream.formats.figma.schema import NODE_FIELDS
from ctxstream.formats.figma.stored import load_layer
from tests.designs import box, node, solid
from tests.formats.reading import read

NAMES = {"5:1": "Heading/H1", "5:2": "Brand", "7:1": "Icon/Bell"}
RED, BLACK = solid(1, 0, 0)["color"], solid(0, 0, 0)["color"]


def stored(**fields):
    [passage, *_] = read(json.dumps(node("1:1", "A", "FRAME") | fields), "figma")
    return load_layer(passage.layer).fields


def line(outer=None, **fields):
    own, parent = stored(**fields), placement(stored(**outer or {}), Placement())
    names = {each: NAMES[each] for each in referenced_ids(own) if each in NAMES}
    return layer_line(own, placement(own, parent), names).removeprefix('1:1 frame "A"').strip("; ")


def alias(variable):
    return {"type": "VARIABLE_ALIAS", "id": f"VariableID:{variable}"}


def turned(width, height, degrees, centre):
    """As Figma gives a rotated layer without `geometry=paths`."""
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    across, down = width * cos + height * sin, width * sin + height * cos
    return box(across, down, centre[0] - across / 2, centre[1] - down / 2)


@pytest.mark.parametrize(
    ("degrees", "expected"),
    [
        (30, "at 50,90 100×20 rotated 30°"),
        (-90, "at 50,90 100×20 rotated -90°"),
        (120, "at 50,90 100×20 rotated 120°"),
        (45, "at 57.57,57.57 bounds 84.85×84.85 rotated 45°"),
    ],
)
def test_a_rotated_layer_has_its_own_size_and_turns_about_its_centre(degrees, expected):
    own = turned(100, 20, degrees, (1100, 2100))
    assert line(box(500, 500, 1000, 2000), **own, rotation=math.radians(degrees)) == expected


def test_a_child_of_a_rotated_frame_is_placed_in_the_frames_own_axes():
    frame = turned(200, 100, 90, (0, 0)) | {"rotation": math.pi / 2}
    assert line(frame, **turned(40, 10, 90, (40, -70))) == "at 10,5 40×10"


def test_a_transform_gives_the_size_at_any_angle_and_shows_a_flip():
    half, size = math.sqrt(0.5), {"size": {"x": 100, "y": 20}}
    assert line(**size, relativeTransform=[[half, -half, 0], [half, half, 0]]).endswith(
        "100×20 rotated 45°"
    )
    assert line(**size, relativeTransform=[[-1, 0, 130], [0, 1, 7]]) == (
        "at 30,7 100×20 flipped horizontally"
    )


def test_a_box_that_is_no_numbers_is_said_to_be_unreadable():
    assert line(**box(9, 9, x="n/a")) == line(**box(math.inf, 9)) == "place and size unreadable"


FIXED = {"primaryAxisSizingMode": "FIXED", "counterAxisSizingMode": "FIXED"}
CASES = {
    "row, wrap, gap 8, row-gap 4, justify space-between, align end, padding 0 0 0 16": FIXED
    | {"layoutMode": "HORIZONTAL", "layoutWrap": "WRAP", "itemSpacing": 8, "paddingLeft": 16}
    | {"counterAxisSpacing": 4, "counterAxisAlignItems": "MAX"}
    | {"primaryAxisAlignItems": "SPACE_BETWEEN"},
    "column; hug height": {"layoutMode": "VERTICAL", "counterAxisSizingMode": "FIXED"},
    "grid, 2 columns (1fr 80px), 3 rows, column-gap 12, row-gap 6": {"layoutMode": "GRID"}
    | {"gridColumnCount": 2, "gridColumnsSizing": " 1fr 80px", "gridRowCount": 3}
    | {"gridColumnGap": 12, "gridRowGap": 6},
    "grid-column 2 span 2, grid-row 1, justify-self center": {"gridColumnAnchorIndex": 1}
    | {"gridColumnSpan": 2, "gridRowAnchorIndex": 0, "gridChildHorizontalAlign": "CENTER"},
    "absolute, grow, stretch, fill width, max-width 600": {"layoutPositioning": "ABSOLUTE"}
    | {
        "layoutGrow": 1,
        "layoutAlign": "STRETCH",
        "layoutSizingHorizontal": "FILL",
        "maxWidth": 600,
    },
    "constraints left-right bottom; clips; vertical-scrolling; sticky": {"clipsContent": True}
    | {"constraints": {"vertical": "BOTTOM", "horizontal": "LEFT_RIGHT"}}
    | {"overflowDirection": "VERTICAL_SCROLLING", "scrollBehavior": "STICKY_SCROLLS"},
    "fill Brand linear-gradient(90deg, from 0% 50% to 100% 50%,"
    " #ff0000 at 0%, #000000 at 80%) 50%": {
        "styles": {"fills": "5:2"},
        "fills": [
            {
                "type": "GRADIENT_LINEAR",
                "opacity": 0.5,
                "gradientHandlePositions": [{"x": 0, "y": 0.5}, {"x": 1, "y": 0.5}],
                "gradientStops": [{"position": 0, "color": RED}, {"position": 0.8, "color": BLACK}],
            }
        ],
    },
    "fill image(f00d, fit) 40% multiply": {
        "fills": [
            {"type": "IMAGE", "imageRef": "f00d", "scaleMode": "FIT", "opacity": 0.4}
            | {"blendMode": "MULTIPLY"},
            solid(1, 1, 1, visible=False),
        ]
    },
    "stroke style 9:9 #000000 50%, width 0 0 2 0, outside, dashed 4 2; radius 8 8 0 0": {
        "strokes": [solid(0, 0, 0, opacity=0.5)],
        "styles": {"stroke": "9:9"},
        "individualStrokeWeights": {"top": 0, "right": 0, "bottom": 2, "left": 0},
        "strokeAlign": "OUTSIDE",
        "strokeDashes": [4, 2],
        "rectangleCornerRadii": [8, 8, 0, 0],
    },
    "alpha mask; effect inner-shadow 0 2 4 1 #ff0000, background-blur 20; opacity 30%": {
        "effects": [
            {"offset": {"x": 0, "y": 2}, "radius": 4, "spread": 1, "color": RED},
            {"type": "BACKGROUND_BLUR", "radius": 20},
        ],
        "opacity": 0.3,
        "isMask": True,
    },
    'of Icon/Bell; Icon=Icon/Bell, Label="Pay", Size=Large; visible from property Shown': {
        "componentId": "7:1",
        "componentProperties": {
            "Size": {"type": "VARIANT", "value": "Large"},
            "Label#1:0": {"type": "TEXT", "value": "Pay"},
            "Icon#2:0": {"type": "INSTANCE_SWAP", "value": "7:1"},
        },
        "componentPropertyReferences": {"visible": "Shown#3:0"},
    },
    "property Size=Small | Large, default Small": {
        "componentPropertyDefinitions": {
            "Size": {"defaultValue": "Small", "variantOptions": ["Small", "Large"]}
        }
    },
    "fill #ff0000; variables itemSpacing=VariableID:1:2, fills.color=VariableID:1:3": {
        "boundVariables": {"itemSpacing": alias("1:2")},
        "fills": [solid(1, 0, 0, boundVariables={"color": alias("1:3")})],
    },
    "on-click navigate 3:4; export svg; futureField {a: 1}": {
        "interactions": [
            {
                "trigger": {"type": "ON_CLICK"},
                "actions": [{"type": "NODE", "navigation": "NAVIGATE", "destinationId": "3:4"}],
            }
        ],
        "exportSettings": [{"format": "SVG"}],
        "futureField": {"a": 1},
    },
    'Heading/H1 Inter 600 24/32, underline, ellipsis; part "bold" 800, decoration none;'
    ' part "link" #ff0000, link https://a.example: "😀 bold link"': {
        "characters": "😀 bold link",
        "styles": {"text": "5:1"},
        "style": {"fontFamily": "Inter", "fontWeight": 600, "fontSize": 24, "lineHeightPx": 32}
        | {"textDecoration": "UNDERLINE", "textTruncation": "ENDING"},
        "characterStyleOverrides": [0, 0, 0, 1, 1, 1, 1, 0, 2, 2, 2, 2],
        "styleOverrideTable": {
            "1": {"fontFamily": "Inter", "fontWeight": 800, "textDecoration": "NONE"},
            "2": {"fills": [solid(1, 0, 0)], "hyperlink": {"url": "https://a.example"}},
        },
    },
}


@pytest.mark.parametrize("expected", CASES)
def test_a_layer_has_what_a_developer_needs(expected):
    assert line(**CASES[expected]) == expected


@pytest.mark.parametrize("value", [None, True, "word", 1e999, [1], [{}], {"a": {"type": 1}}])
def test_a_field_of_the_wrong_type_spoils_only_itself(value):
    for key in NODE_FIELDS - {"id", "name", "type", "opacity", "blendMode", "effects", "styles"}:
        assert "opacity 50%" in line(**{key: value, "opacity": 0.5}), key
