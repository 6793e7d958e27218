// Tables that change in place, so that focus and selections survive an update. Data only ever goes in as text.

export const $ = (id) => document.getElementById(id);

export function element(tag, parent, className) {
  const node = parent.appendChild(document.createElement(tag));
  if (className) node.className = className;
  return node;
}

export function setText(node, value) {
  if (node.textContent !== value) node.textContent = value;
}

/** Leaves a column out on a screen narrower than a "tablet" or a "desktop". */
export const from = (screen, column) => ({ ...column, className: `${column.className ?? ""} ${screen}` });

export const sorted = (sort, column) => ({ ...column, sort });

/** Text that others chose. It shares the spare width, and is cut short to fit. */
export const name = (title, value) => ({ ...text(title, value), className: "name" });

/** A statement, which gets most of the spare width. */
export const sql = (title, value) => ({ ...text(title, value), className: "name sql" });

export function text(title, value) {
  return {
    title,
    create: (cell) => (row) => {
      setText(cell, value(row));
      cell.title = value(row);
    },
  };
}

export function number(title, value, tone = () => "") {
  return {
    title,
    className: "number",
    create: (cell) => (row) => {
      setText(cell, value(row));
      cell.dataset.tone = tone(row);
    },
  };
}

/** The function gives [label, tone]. */
export function chip(title, describe) {
  return {
    title,
    create(cell) {
      const node = element("span", cell, "chip");
      return (row) => {
        const [label, tone] = describe(row);
        setText(node, label);
        node.title = label;
        node.dataset.tone = tone;
      };
    },
  };
}

/** The function gives a label, a tone, and the fractions pinned, busy and idle. */
export function meter(title, measure) {
  return {
    title,
    create(cell) {
      const box = element("div", cell, "meter");
      const track = element("div", box, "track");
      const parts = ["pinned", "busy", "idle"].map((part) => element("span", track, part));
      const label = element("span", box);
      return (row) => {
        const reading = measure(row);
        parts.forEach((part) => (part.style.width = `${100 * (reading[part.className] ?? 0)}%`));
        box.dataset.tone = reading.tone ?? "";
        setText(label, reading.label);
      };
    },
  };
}

/** The function gives a label, a fuller name for screen readers and what to run, or nothing for no button. */
export function button(title, describe) {
  return {
    title,
    className: "number",
    create(cell) {
      const node = element("button", cell);
      return (row, canAct) => {
        const action = describe(row);
        node.hidden = !action;
        if (!action) return;
        setText(node, action.label);
        node.ariaLabel = node.title = action.name;
        node.disabled = !canAct || !action.run;
        node.onclick = action.run;
      };
    },
  };
}

function heading(head, column, onSort) {
  const cell = element("th", head, column.className);
  const label = column.sort ? element("button", cell) : cell;
  label.textContent = column.title;
  if (column.sort) label.onclick = () => onSort(column.sort);
  return (sort) => (cell.ariaSort = sort && sort === column.sort ? (sort === "name" ? "ascending" : "descending") : null);
}

/** Returns the function that shows a list of rows. The text for no rows may be a function. */
export function table(id, emptyText, keyOf, columns, onSort) {
  const node = element("table", $(id));
  const empty = element("p", $(id), "empty");
  const head = element("tr", element("thead", node));
  const headings = columns.map((column) => heading(head, column, onSort));
  const body = element("tbody", node);
  const shown = new Map();

  function createRow() {
    const line = element("tr", body);
    return { line, updates: columns.map((column) => column.create(element("td", line, column.className))) };
  }

  return (rows, canAct, sort) => {
    headings.forEach((show) => show(sort));
    const keys = rows.map((row) => JSON.stringify(keyOf(row)));
    for (const [key, { line }] of shown) {
      if (!keys.includes(key)) {
        line.remove();
        shown.delete(key);
      }
    }
    rows.forEach((row, index) => {
      if (!shown.has(keys[index])) shown.set(keys[index], createRow());
      const { line, updates } = shown.get(keys[index]);
      updates.forEach((update) => update(row, canAct));
      if (body.children[index] !== line) body.insertBefore(line, body.children[index]);
    });
    node.hidden = rows.length === 0;
    empty.hidden = rows.length > 0;
    setText(empty, typeof emptyText === "function" ? emptyText() : emptyText);
  };
}
