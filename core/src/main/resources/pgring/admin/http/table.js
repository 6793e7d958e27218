// Tables that change in place, so that focus and selections survive an update. Data only ever goes in as text.

export function element(tag, parent, className) {
  const node = parent.appendChild(document.createElement(tag));
  if (className) node.className = className;
  return node;
}

export function setText(node, value) {
  if (node.textContent !== value) node.textContent = value;
}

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
      const parts = ["pinned", "busy", "idle"].map((name) => element("span", track, name));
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

/** The function gives a label, a fuller name for screen readers, whether it is enabled, and what to run. */
export function button(title, describe) {
  return {
    title,
    className: "number",
    create(cell) {
      const node = element("button", cell);
      return (row) => {
        const action = describe(row);
        setText(node, action.label);
        node.setAttribute("aria-label", action.name);
        node.disabled = !action.enabled;
        node.onclick = action.run;
      };
    },
  };
}

/** Returns the function that shows a list of rows. */
export function table(id, emptyText, keyOf, columns) {
  const container = document.getElementById(id);
  const node = element("table", container);
  const empty = element("p", container, "empty");
  empty.textContent = emptyText;
  const head = element("tr", element("thead", node));
  columns.forEach((column) => (element("th", head, column.className).textContent = column.title));
  const body = element("tbody", node);
  const shown = new Map();

  function createRow() {
    const line = element("tr", body);
    return { line, updates: columns.map((column) => column.create(element("td", line, column.className))) };
  }

  return (rows) => {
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
      updates.forEach((update) => update(row));
      if (body.children[index] !== line) body.insertBefore(line, body.children[index]);
    });
    node.hidden = rows.length === 0;
    empty.hidden = rows.length > 0;
  };
}
