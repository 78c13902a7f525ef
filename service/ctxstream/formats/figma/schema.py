"""Recognises a Figma node, by the types and field names of Figma's REST API."""

import re
from typing import Any

Node = dict[str, Any]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


NODE_ID = re.compile(r"I?\d+:\d+(?:;I?\d+:\d+|(?!))*+")
SHAPE_TYPES = _names("BOOLEAN_OPERATION ELLIPSE LINE RECTANGLE REGULAR_POLYGON STAR VECTOR")
_NODE_TYPES = SHAPE_TYPES | _names("""
    CANVAS COMPONENT COMPONENT_SET CONNECTOR DOCUMENT EMBED FRAME GROUP INSTANCE LINK_UNFURL SECTION
    SHAPE_WITH_TEXT SLICE STICKY TABLE TABLE_CELL TEXT WASHI_TAPE WIDGET
""")
_TYPICAL_FIELDS = _names("absoluteBoundingBox characters componentId cornerRadius fills layoutMode")

_MAIN_FIELDS = _names("id name type children characters visible absoluteBoundingBox size fills")
DETAIL_FIELDS = _names("""
    strokes strokeWeight individualStrokeWeights strokeAlign strokeDashes cornerRadius
    rectangleCornerRadii style styles styleOverrideTable opacity blendMode effects layoutMode
    layoutWrap layoutPositioning itemSpacing counterAxisSpacing paddingTop paddingRight
    paddingBottom paddingLeft primaryAxisAlignItems counterAxisAlignItems layoutSizingHorizontal
    layoutSizingVertical minWidth maxWidth minHeight maxHeight componentId componentProperties
    componentPropertyDefinitions devStatus flowStartingPoints
""")
"""Described after a layer's size and fill. The describers of details see no other field."""
UNSHOWN_FIELDS = _names("""
    absoluteRenderBounds arcData authorVisible background backgroundColor booleanOperation
    boundVariables characterStyleOverrides clipsContent complexStrokeProperties
    componentPropertyReferences connectorEnd connectorEndStrokeCap connectorLineType connectorStart
    connectorStartStrokeCap constraints cornerSmoothing count counterAxisAlignContent
    counterAxisSizingMode explicitVariableModes exportSettings exposedInstances fillGeometry
    fillOverrideTable interactions isExposedInstance isFixed isMask isMaskOutline itemReverseZIndex
    layoutAlign layoutGrids layoutGrow layoutVersion lineIndentations lineTypes locked maskType
    measurements overflowDirection overrides preserveRatio primaryAxisSizingMode prototypeDevice
    prototypeStartNodeID relativeTransform rotation scrollBehavior sectionContentsHidden
    starInnerScale strokeCap strokeGeometry strokeJoin strokeMiterAngle strokesIncludedInLayout
    targetAspectRatio textBackground transitionDuration transitionEasing transitionNodeID
    uniformScaleFactor vectorNetwork
""")
"""Left out of a layer's description: geometry, prototyping and bookkeeping."""
NODE_FIELDS = _MAIN_FIELDS | DETAIL_FIELDS | UNSHOWN_FIELDS
"""Any other field of a node is shown as it is."""


def is_node(fields: Node, *, expected: bool) -> bool:
    """Whether a JSON object is a node: it needs an id, a name and an upper-case type.

    Unless a node is `expected` here, the type must be one of Figma's, and the id or another field
    must look like Figma's too.
    """
    kind, node_id = fields.get("type"), fields.get("id")
    if not (isinstance(kind, str) and isinstance(node_id, str)):
        return False
    if not isinstance(fields.get("name"), str) or len(node_id) > 1024 or not kind.isupper():
        return False
    return expected or (
        kind in _NODE_TYPES
        and bool(NODE_ID.fullmatch(node_id) or not _TYPICAL_FIELDS.isdisjoint(fields))
    )
