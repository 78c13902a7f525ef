"""Recognises a Figma node, by the types and field names of Figma's REST API."""

import re
from typing import Any

Node = dict[str, Any]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
"""What reading a field may raise if it does not have the type that Figma gives it."""
SIDES = ("Top", "Right", "Bottom", "Left")
NODE_ID = re.compile(r"I?\d+:\d+(?:;I?\d+:\d+|(?!))*+")
SHAPE_TYPES = _names("BOOLEAN_OPERATION ELLIPSE LINE RECTANGLE REGULAR_POLYGON STAR VECTOR")
_NODE_TYPES = SHAPE_TYPES | _names("""
    CANVAS COMPONENT COMPONENT_SET CONNECTOR DOCUMENT EMBED FRAME GROUP INSTANCE LINK_UNFURL SECTION
    SHAPE_WITH_TEXT SLICE SLIDE SLIDE_GRID SLIDE_ROW SLOT STICKY TABLE TABLE_CELL TEXT TEXT_PATH
    TRANSFORM_GROUP WASHI_TAPE WIDGET
""")
_TYPICAL_FIELDS = _names("""
    absoluteBoundingBox characters componentId cornerRadius fills layoutMode scrollBehavior
""")

_MAIN_FIELDS = _names("""
    id name type children characters visible absoluteBoundingBox size fills styleOverrideTable
""")
DETAIL_FIELDS = _names("""
    strokes strokeWeight individualStrokeWeights strokeAlign strokeDashes cornerRadius
    rectangleCornerRadii style styles opacity blendMode effects layoutMode
    layoutWrap layoutPositioning itemSpacing counterAxisSpacing paddingTop paddingRight
    paddingBottom paddingLeft primaryAxisAlignItems counterAxisAlignItems layoutSizingHorizontal
    layoutSizingVertical minWidth maxWidth minHeight maxHeight componentId componentProperties
    componentPropertyDefinitions devStatus flowStartingPoints
""")
"""Described after a layer's size and fill. The describers of details see no other field."""
_READ_ONLY_FIELDS = _names("""
    arcData backgroundColor booleanOperation boundVariables characterStyleOverrides clipsContent
    complexStrokeProperties componentPropertyReferences connectorEnd connectorStart constraints
    cornerSmoothing count counterAxisAlignContent counterAxisSizingMode explicitVariableModes
    exportSettings gridChildHorizontalAlign gridChildVerticalAlign gridColumnAnchorIndex
    gridColumnCount gridColumnGap gridColumnSpan gridColumnsSizing gridRowAnchorIndex gridRowCount
    gridRowGap gridRowSpan gridRowsSizing interactions isFixed isMask itemReverseZIndex layoutAlign
    layoutGrids layoutGrow lineIndentations lineTypes maskType overflowDirection preserveRatio
    primaryAxisSizingMode relativeTransform rotation scrollBehavior sectionContentsHidden
    starInnerScale strokeCap strokeJoin strokesIncludedInLayout targetAspectRatio transformModifiers
    transitionNodeID variableWidthPoints
""")
"""Shown when a layer is read, and left out of its description, which they would dilute."""
DROPPED_FIELDS = _names("""
    absoluteRenderBounds authorVisible background connectorEndStrokeCap connectorLineType
    connectorStartStrokeCap exposedInstances fillGeometry fillOverrideTable isExposedInstance
    isMaskOutline layoutVersion locked measurements overrides prototypeBackgrounds prototypeDevice
    prototypeStartNodeID strokeGeometry strokeMiterAngle textBackground textPathStartData
    transitionDuration transitionEasing uniformScaleFactor vectorNetwork
""")
"""Not kept at all: path geometry, the editor's bookkeeping, and what other fields repeat."""
NODE_FIELDS = _MAIN_FIELDS | DETAIL_FIELDS | _READ_ONLY_FIELDS | DROPPED_FIELDS
"""Any other field of a node is shown as it is."""


def is_node(fields: Node, *, expected: bool) -> bool:
    """Whether a JSON object is a node: it needs an id, a name and an upper-case type.

    Unless a node is `expected` here, two of three must look like Figma's: the type, the id and
    another field. So a type that Figma adds later is recognised too.
    """
    kind, node_id = fields.get("type"), fields.get("id")
    if not (isinstance(kind, str) and isinstance(node_id, str)):
        return False
    if not isinstance(fields.get("name"), str) or len(node_id) > 1024 or not kind.isupper():
        return False
    if expected:
        return True
    has_typical_field = not _TYPICAL_FIELDS.isdisjoint(fields)
    if kind in _NODE_TYPES:
        return has_typical_field or bool(NODE_ID.fullmatch(node_id))
    return (has_typical_field or "children" in fields) and bool(NODE_ID.fullmatch(node_id))
