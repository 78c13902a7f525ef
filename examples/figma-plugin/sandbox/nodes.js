// Finding a node's place in the file, and showing it.

/**
 * The node and the layers that it is in, innermost first, and its page if it has one.
 * @param {BaseNode} node
 */
export function placeOf(node) {
  /** @type {SceneNode[]} */
  const layers = [];
  /** @type {BaseNode | null} */
  let each = node.removed ? null : node;
  for (; each && each.type !== "PAGE" && each.type !== "DOCUMENT"; each = each.parent) {
    layers.push(each);
  }
  return { layers, page: each?.type === "PAGE" ? each : null };
}

/**
 * Null unless the node is a page or on one. A deleted or a library's component has an id and no page.
 * @param {string} id
 */
export async function findNode(id) {
  const node = await figma.getNodeByIdAsync(id);
  if (!node) return null;
  const { layers, page } = placeOf(node);
  return page && { node: layers[0] ?? page, page };
}

/** @param {string} id */
export async function select(id) {
  const found = await findNode(id);
  if (!found) return false;
  const { node, page } = found;
  await figma.setCurrentPageAsync(page);
  if (node.type !== "PAGE") {
    page.selection = [node];
    figma.viewport.scrollAndZoomIntoView([node]);
  }
  return true;
}
