// What the UI may ask of the sandbox. The sandbox only answers, so it never outruns the network.

export interface Settings {
  server: string;
  session: string;
  token: string;
}

/** A node as Figma's REST API gives it. */
export interface Layer {
  id: string;
  name: string;
  type: string;
  children?: Layer[];
  componentId?: string;
  styles?: Record<string, string>;
  styleOverrideTable?: Record<string, { inheritFillStyleId?: string; inheritTextStyleId?: string }>;
}

export interface Entry {
  key: string;
  name: string;
  remote?: boolean;
  componentSetId?: string;
}

export type TableName = "components" | "componentSets" | "styles";
export type Tables = Record<TableName, Record<string, Entry>>;

/** A top layer is a child of a page. */
export interface Page {
  id: string;
  name: string;
  topIds: string[];
}

export interface Edits {
  /** All pages, as they are now. */
  pages: Page[];
  /** The nodes that were made, changed or removed. */
  ids: string[];
  /** The layers that those are now in, at any depth. */
  ancestorIds: string[];
  /** The keys of the styles that changed. Null if Figma did not say which. */
  styleKeys: string[] | null;
}

export interface Calls {
  open(): { fileName: string; settings: Settings | null };
  saveSettings(settings: Settings): void;
  /** Forgets earlier edits, and records all from now on. */
  recordEdits(): { rootId: string; pageIds: string[] };
  /** Answers when there are edits to take, and their burst is over. */
  whenEdited(): void;
  takeEdits(): Edits;
  /** Null if the node is gone. Its JSON, of `length` characters, is then read with `readPiece`. */
  exportNode(id: string): { length: number; tables: Tables } | null;
  readPiece(offset: number): string;
  /** False if no page has the node. */
  select(id: string): boolean;
}

export type Answer<Name extends keyof Calls> = ReturnType<Calls[Name]>;

export type Handlers = {
  [Name in keyof Calls]: (
    ...given: Parameters<Calls[Name]>
  ) => Answer<Name> | Promise<Answer<Name>>;
};
