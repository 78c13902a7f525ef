// A Figma file, held as the REST API's JSON, and the edits that a designer makes to it.
//
// As in Figma, an edit reaches further than its event says: instances follow their component, a
// style's users follow the style, and an auto-layout frame grows with its children.

const TABLES = ["components", "componentSets", "styles"];

export const below = (layer) => [layer, ...(layer.children ?? []).flatMap(below)];

const partsOf = (layer) => Object.values(layer.styleOverrideTable ?? {});
const styleIdsOf = (layer) => [
  ...Object.values(layer.styles ?? {}),
  ...partsOf(layer).map((part) => part.inheritFillStyleId),
];

export class Design {
  /** `report` gets each DocumentChange, with ids in place of Figma's objects. */
  constructor(file, report) {
    this.root = file.document;
    this.tables = Object.fromEntries(TABLES.map((table) => [table, file[table] ?? {}]));
    this.report = report;
    this.#index();
  }

  /** What /nodes gives: a subtree, with the entries that it uses. */
  export(id = this.root.id) {
    const document = this.layers.get(id);
    const used = new Set(
      below(document)
        .flatMap((each) => [each.id, each.componentId, ...styleIdsOf(each)])
        .flatMap((each) => [each, this.tables.components[each]?.componentSetId]),
    );
    const entries = (table) => Object.entries(this.tables[table]).filter(([id]) => used.has(id));
    const tables = TABLES.map((table) => [table, Object.fromEntries(entries(table))]);
    return structuredClone({ document, ...Object.fromEntries(tables) });
  }

  create(layer, parentId, place) {
    this.#attach(layer, parentId, place);
    this.#settle(parentId);
    this.report({ type: "CREATE", id: layer.id });
  }

  remove(id) {
    this.#settle(this.#detach(id));
    this.report({ type: "DELETE", id });
  }

  move(id, parentId, place) {
    const oldParentId = this.#detach(id);
    this.#attach(this.layers.get(id), parentId, place);
    this.#settle(oldParentId);
    this.#settle(parentId);
    this.report({ type: "PROPERTY_CHANGE", id, properties: ["parent"] });
  }

  set(id, fields) {
    Object.assign(this.layers.get(id), fields);
    const entry = this.tables.components[id] ?? this.tables.componentSets[id];
    if (entry) entry.name = this.layers.get(id).name;
    this.#settle(id);
    this.report({ type: "PROPERTY_CHANGE", id, properties: Object.keys(fields) });
  }

  describe(id, description) {
    this.tables.components[id].description = description;
    this.report({ type: "PROPERTY_CHANGE", id, properties: ["description"] });
  }

  restyle(id, name, fills) {
    const entry = Object.assign(this.tables.styles[id], { name });
    for (const layer of this.layers.values()) {
      const users = partsOf(layer).filter((part) => part.inheritFillStyleId === id);
      if (layer.styles?.fill === id) users.push(layer);
      for (const user of users) user.fills = fills ?? user.fills;
    }
    this.report({ type: "STYLE_PROPERTY_CHANGE", id: `S:${entry.key},`, style: entry });
  }

  removeStyle(id) {
    for (const layer of this.layers.values()) {
      if (layer.styles?.fill === id) layer.styles = undefined;
    }
    this.report({ type: "STYLE_DELETE", id: `S:${this.tables.styles[id].key},`, style: null });
  }

  #attach(layer, parentId, place) {
    const { children } = this.layers.get(parentId);
    children.splice(place ?? children.length, 0, layer);
  }

  #detach(id) {
    const { children, id: parentId } = this.parents.get(id);
    children.splice(children.indexOf(this.layers.get(id)), 1);
    return parentId;
  }

  #settle(id) {
    this.#index();
    for (let layer = this.layers.get(id); layer; layer = this.parents.get(layer.id)) {
      if (layer.layoutMode) layer.absoluteBoundingBox.height = 10 * below(layer).length;
      if (layer.type === "COMPONENT") this.#updateInstances(layer);
    }
    this.#index();
  }

  #updateInstances(component) {
    for (const instance of this.layers.values()) {
      if (instance.componentId !== component.id) continue;
      instance.children = structuredClone(component.children);
      for (const copy of instance.children.flatMap(below)) {
        copy.id = `I${[instance.id, copy.id].map((id) => id.replace(/^I/, "")).join(";")}`;
      }
    }
  }

  #index() {
    const layers = below(this.root);
    this.layers = new Map(layers.map((layer) => [layer.id, layer]));
    this.parents = new Map(
      layers.flatMap((parent) => (parent.children ?? []).map((child) => [child.id, parent])),
    );
  }
}
