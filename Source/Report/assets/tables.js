/* global TG */
"use strict";

// Lets the table in `element` be sorted, filtered and saved. A cell's data-value is its full number.
TG.table = (element, title) => {
  const [SORT_FROM_ROWS, FILTER_FROM_ROWS] = [3, 9];
  const table = element.querySelector("table");
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  const rows = [...body.rows];
  const valueOf = (cell) => cell.dataset.value || (cell.textContent === "–" ? "" : cell.textContent);
  const isNumber = (text) => text.trim() !== "" && Number.isFinite(Number(text));

  // Empty cells come last either way, and a third click brings back the first order.
  function sortBy(column) {
    const order = { ascending: "descending", descending: null }[headings[column].getAttribute("aria-sort")];
    const sign = order === undefined ? 1 : order ? -1 : 0;
    for (const heading of headings) heading.removeAttribute("aria-sort");
    if (sign) headings[column].setAttribute("aria-sort", order || "ascending");
    const words = new Intl.Collator("en", { numeric: true });
    const keyed = rows.map((row) => {
      const { classList } = row.cells[column];
      const text = valueOf(row.cells[column]).replace("−", "-");
      return { row, text, number: classList.contains("number") || classList.contains("figures") ? parseFloat(text) : NaN };
    });
    const compare = (a, b) => (Number.isNaN(a.number - b.number) ? words.compare(a.text, b.text) : a.number - b.number);
    if (sign) keyed.sort((a, b) => !a.text - !b.text || sign * compare(a, b));
    for (const { row } of keyed) body.append(row);
  }

  function filter() {
    const wanted = search.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !wanted.every((word) => text.includes(word));
    }
    shown.textContent = search.value ? `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows hold “${search.value}”` : "";
  }

  // What is shown. Text that a spreadsheet would take for a formula stays text.
  function save() {
    const field = (cell) => {
      const text = valueOf(cell);
      const safe = /^[=+\-@\t\r]/.test(text) && !isNumber(text) ? `'${text}` : text;
      return /[",;\r\n\t]/.test(safe) ? `"${safe.replace(/"/g, '""')}"` : safe;
    };
    const lines = [...table.rows].filter((row) => !row.hidden).map((row) => `${[...row.cells].map(field).join(",")}\n`);
    TG.save(new Blob(["\ufeff", ...lines], { type: "text/csv" }), TG.fileName(title, "csv"));
  }

  // On a telephone, a table that is too wide shows each row as a list, so that no number is cut off.
  let fittedWidth = null;
  function fit() {
    if (fittedWidth === element.clientWidth || !table.isConnected) return;
    fittedWidth = element.clientWidth;
    table.classList.remove("stacked");
    if (!window.matchMedia("(max-width: 600px)").matches || table.offsetWidth <= fittedWidth) return;
    for (const row of rows) [...row.cells].forEach((cell, column) => (cell.dataset.heading = headings[column].textContent));
    table.classList.add("stacked");
  }
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(element);

  const search = TG.el("input", { type: "search", placeholder: "Filter", "aria-label": `Filter ${title}`, oninput: filter });
  const shown = TG.el("span", { class: "shown", "aria-live": "polite" });
  if (rows.length >= SORT_FROM_ROWS)
    headings.forEach((heading, column) => {
      if (heading.textContent) heading.append(TG.el("button", { class: "sort", onclick: () => sortBy(column) }, ...heading.childNodes));
    });
  if (rows.length >= FILTER_FROM_ROWS) element.prepend(TG.el("div", { class: "tools filter" }, search, shown));
  element.append(TG.el("div", { class: "tools" }, TG.el("button", { name: "csv", "aria-label": `Save ${title} as CSV`, onclick: save }, "Save CSV")));
};
