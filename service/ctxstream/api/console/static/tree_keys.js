// Moving through a tree whose rows are a flat list with levels, by the keys of the ARIA pattern.

export const levelOf = (row) => Number(row.ariaLevel);

export function parentOf(row) {
  let above = row;
  while (above && levelOf(above) >= levelOf(row)) above = above.previousElementSibling;
  return above;
}

export function rowsBelow(row) {
  const rows = [];
  let next = row;
  while ((next = next.nextElementSibling) && levelOf(next) > levelOf(row)) rows.push(next);
  return rows;
}

export function acceptTreeKeys(list, { toggle, choose }) {
  const actions = {
    ArrowDown: (row) => row.nextElementSibling?.focus(),
    ArrowUp: (row) => row.previousElementSibling?.focus(),
    ArrowRight: (row) => (row.ariaExpanded === "false" ? toggle(row) : rowsBelow(row)[0]?.focus()),
    ArrowLeft: (row) => (row.ariaExpanded === "true" ? toggle(row) : parentOf(row)?.focus()),
    Home: () => list.firstElementChild.focus(),
    End: () => list.lastElementChild.focus(),
    Enter: choose,
    " ": choose,
  };
  list.onkeydown = (event) => {
    const action = actions[event.key];
    if (!action || event.target === list || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action(event.target);
  };
}
