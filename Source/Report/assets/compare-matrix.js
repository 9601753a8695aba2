/* global TG */
"use strict";

// The scatterplot matrix: mean distance above the diagonal, Hausdorff distance below, and each
// algorithm's mean distances on it. A cell's dots of one colour are one path, as a large cohort has
// too many for an element each.
TG.Matrix = class extends TG.Chart {
  // `state` is shared with the other views; `actions` has describe(case, algorithms), open(case,
  // algorithm) and select(cases).
  constructor(element, state, actions) {
    const [margin, leastCell] = [{ before: 52, after: 34 }, 84];
    const key = [["case", "#1b2430"], ["outlying", "#e69f00"], ["failed or far off", "#b83c00"], ["excluded", "#c3cad4"]];
    const leastWidth = margin.before + margin.after + leastCell * state.algorithms.length;
    super(element, { title: "Case by case: distances in mm", key, leastWidth, draw: () => this.drawAll() });
    Object.assign(this, { state, actions, margin });
    this.svg.classList.add("matrix");
    this.listenForDrags();
  }

  listenForDrags() {
    let from = null;
    const on = (type, action) => this.svg.addEventListener(type, action);
    on("pointerdown", (event) => {
      from = event.pointerType === "touch" ? null : this.place(event);
      if (from) this.svg.setPointerCapture(event.pointerId);
    });
    on("pointermove", (event) => {
      const to = this.place(event);
      if (from) this.brush.setAttribute("d", `M${from}H${to[0]}V${to[1]}H${from[0]}z`);
    });
    on("pointerup", (event) => {
      const to = this.place(event);
      const within = ({ x, y }) => (x - from[0]) * (x - to[0]) <= 0 && (y - from[1]) * (y - to[1]) <= 0;
      if (from && Math.hypot(to[0] - from[0], to[1] - from[1]) > 4) this.actions.select(this.spotsAt(from).filter(within).map(({ index }) => index));
      else if (!this.chosen) this.actions.select([]);
      from = null;
      this.brush.removeAttribute("d");
    });
  }

  spotsAt([x, y]) {
    const last = this.state.algorithms.length - 1;
    const [row, column] = [y - this.margin.after, x - this.margin.before].map((at) => Math.min(Math.max(Math.floor(at / this.cell), 0), last));
    return this.spotsIn(row, column);
  }

  // Infinite for a failure; null if there was nothing to find.
  value(index, algorithm, metric) {
    const outcome = this.state.outcome(index, algorithm);
    return outcome.failed ? Infinity : outcome[metric];
  }

  // Where a case lies in a cell, or null if it has nothing to show there.
  position(index, row, column) {
    const metric = row > column ? "hausdorff" : "mean";
    const [x, y] = [column, row].map((algorithm) => this.value(index, algorithm, metric));
    if (x === null || y === null) return null;
    const up = row === column ? 6 + 0.2 * this.cell * ((index * 0.618) % 1) : this.axes[metric].at(y);
    return [this.margin.before + column * this.cell + this.axes[metric].at(x), this.margin.after + (row + 1) * this.cell - up];
  }

  placesOf(index) {
    return this.cells().map(([row, column]) => this.position(index, row, column)).filter(Boolean);
  }

  // A dot stands for two results, and opens the worse: the one that put it where it is.
  spotsIn(row, column) {
    const { actions } = this;
    const metric = row > column ? "hausdorff" : "mean";
    return this.state.cases.flatMap((_, index) => {
      const at = this.position(index, row, column);
      const pair = [...new Set([row, column])].sort((a, b) => this.value(index, b, metric) - this.value(index, a, metric) || 0);
      return !at ? [] : [{
        index, x: at[0], y: at[1], places: () => this.placesOf(index), open: () => actions.open(index, pair[0]),
        isBeyond: pair.some((algorithm) => !this.axes[metric].holds(this.value(index, algorithm, metric))),
        get text() {
          return actions.describe(index, pair);
        },
      }];
    });
  }

  cells() {
    const numbers = [...this.state.algorithms.keys()];
    return numbers.flatMap((row) => numbers.map((column) => [row, column]));
  }

  // The axes fit the usual results of the cases that are left in.
  drawAll() {
    const { cases, algorithms, excluded } = this.state;
    const { before, after } = this.margin;
    this.cell = Math.min((this.width - before - after) / algorithms.length, 300);
    const kept = [...cases.keys()].filter((index) => !excluded.has(index));
    const axis = (metric) => {
      const lists = algorithms.map((_, a) => kept.filter((index) => !this.state.outcome(index, a).farOff).map((index) => this.value(index, a, metric)));
      return TG.axis([0, ...TG.usual(lists)], 7, this.cell - 9, { margin: 0.1, count: Math.max(this.cell / 45, 2.5) });
    };
    this.axes = { mean: axis("mean"), hausdorff: axis("hausdorff") };
    for (const [row, column] of this.cells()) this.drawCell(row, column);
    const end = after + algorithms.length * this.cell;
    algorithms.forEach((name, a) => {
      const text = TG.Chart.shortened(name, this.cell - 12);
      const style = { fill: "#1b2430", "font-weight": 600 };
      this.label(before + (a + 0.5) * this.cell, end + 32, text, style);
      this.label(-after - (a + 0.5) * this.cell, 12, text, { ...style, transform: "rotate(-90)" });
    });
    this.spots = algorithms.flatMap((_, a) => this.spotsIn(a, a));
    const outline = { fill: "none", stroke: "#0b5394", "stroke-width": 1.6, "pointer-events": "none" };
    this.selection = this.add("path", outline);
    this.brush = this.add("path", { ...outline, class: "passing" });
    this.showSelection();
    return end + 40;
  }

  drawCell(row, column) {
    const { cell, state } = this;
    const [left, bottom] = [this.margin.before + column * cell, this.margin.after + (row + 1) * cell];
    const metric = row > column ? "hausdorff" : "mean";
    this.add("rect", { x: left + 1, y: bottom - cell + 1, width: cell - 2, height: cell - 2, fill: row > column ? "#fbf6ec" : "#eef3f9" });
    this.drawTicks(row, column, left, bottom, this.axes[metric]);
    const spots = this.spotsIn(row, column);
    if (row === column) {
      const bins = new Array(12).fill(0);
      for (const { index, x } of spots) if (!state.excluded.has(index)) bins[Math.floor((12 * (x - left)) / cell)]++;
      const step = (0.5 * cell) / Math.max(...bins, 1);
      const bar = (count, bin) => `M${left + (bin * cell) / 12 + 1},${bottom - 0.22 * cell - 8}v${-count * step}h${cell / 12 - 1}v${count * step}z`;
      this.add("path", { d: bins.map(bar).join(""), fill: TG.category(row) });
    } else {
      this.add("path", { d: `M${left + 7},${bottom - 7}l${cell - 16},${16 - cell}`, stroke: "#c3cad4" });
    }
    this.label(left + 5, bottom - cell + 14, metric === "mean" ? "mean" : "Hausdorff", { "text-anchor": "start", "font-size": 11 });
    const paths = {};
    const radius = state.cases.length > 100 ? 1.5 : 2.6;
    for (const { index, x, y, isBeyond } of spots) {
      const outcomes = [state.outcome(index, row), state.outcome(index, column)];
      const colour = state.excluded.has(index) ? "#c3cad4"
        : outcomes.some((each) => each.failed || each.farOff) ? "#b83c00" : outcomes.some((each) => each.outlying) ? "#e69f00" : "#1b2430";
      paths[colour] = (paths[colour] || "") + (isBeyond ? TG.Chart.triangles([[x, y]], radius + 2) : TG.Chart.circles([[x, y]], radius));
    }
    for (const [fill, d] of Object.entries(paths)) this.add("path", { d, fill, "fill-opacity": 0.8 });
  }

  // Grid lines in every cell, and their values on the matrix's outer edges.
  drawTicks(row, column, left, bottom, axis) {
    const last = this.state.algorithms.length - 1;
    for (const tick of axis.ticks) {
      const [x, y, text] = [left + axis.at(tick), bottom - axis.at(tick), axis.text(tick)];
      const small = { class: "tick", "font-size": 11 };
      this.add("path", { d: `M${x},${bottom}v${-this.cell}${row === column ? "" : `M${left},${y}h${this.cell}`}`, stroke: "#fff" });
      if (row === 0) this.label(x, bottom - this.cell - 5, text, small);
      if (row === last) this.label(x, bottom + 13, text, small);
      if (column === 0 && row > 0) this.label(left - 3, y + 4, text, { ...small, "text-anchor": "end" });
      if (column === last && row < last) this.label(left + this.cell + 3, y + 4, text, { ...small, "text-anchor": "start" });
    }
  }

  showSelection() {
    this.selection.setAttribute("d", TG.Chart.circles(this.state.selected.flatMap((index) => this.placesOf(index)), 4.5));
  }
};
