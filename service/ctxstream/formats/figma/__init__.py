"""Figma's REST JSON as passages: one for each layer, component and style."""
