/* global TG */
"use strict";

// The scatterplot matrix: mean distance above the diagonal, Hausdorff distance below, and each
// algorithm's mean distances on it. It is a canvas, as a large cohort has too many points for SVG.
TG.Matrix = class {
  // `state` is shared with the other views; `actions` has hover(case), open(case, algorithm) and select(cases).
  constructor(state, actions) {
    this.state = state;
    const count = state.algorithms.length;
    this.margin = 44;
    this.cell = Math.max(Math.floor((count > 5 ? 1130 : 540) / count), 60);
    this.side = this.margin + count * this.cell;
    this.canvas = TG.el("canvas", { class: "matrix", role: "img", "aria-label": "Scatterplot matrix" });
    this.base = TG.el("canvas"); // all that does not follow the pointer
    for (const canvas of [this.canvas, this.base]) {
      canvas.width = canvas.height = 2 * this.side;
      canvas.getContext("2d").scale(2, 2);
    }
    this.listen(actions);
  }

  listen({ hover, open, select }) {
    const place = (event) => {
      const box = this.canvas.getBoundingClientRect();
      return [event.clientX - box.left, event.clientY - box.top].map((at) => (at * this.side) / box.width);
    };
    let start = null;
    const on = (type, action) => this.canvas.addEventListener(type, action);
    on("pointerdown", (event) => {
      start = place(event);
      this.canvas.setPointerCapture(event.pointerId);
    });
    on("pointerleave", () => hover(null));
    on("pointermove", (event) => {
      if (start) this.overlay([start, place(event)]);
      else hover((this.nearest(place(event)) || { index: null }).index);
    });
    on("pointerup", (event) => {
      const [from, to] = [start || place(event), place(event)];
      start = null;
      const between = (at, axis) => (at[axis] - from[axis]) * (at[axis] - to[axis]) <= 0;
      const hit = this.nearest(to);
      if (Math.hypot(to[0] - from[0], to[1] - from[1]) > 4)
        select(this.points(...this.cellAt(from)).filter(({ at }) => between(at, 0) && between(at, 1)).map(({ index }) => index));
      else if (hit) open(hit.index, this.cellAt(to)[1]);
      else select([]);
    });
  }

  cellAt([x, y]) {
    const last = this.state.algorithms.length - 1;
    return [y, x - this.margin].map((at) => Math.min(Math.max(Math.floor(at / this.cell), 0), last));
  }

  nearest(at) {
    let [best, least] = [null, 9];
    for (const point of this.points(...this.cellAt(at))) {
      const away = Math.hypot(point.at[0] - at[0], point.at[1] - at[1]);
      if (away < least) [best, least] = [point, away];
    }
    return best;
  }

  // Pixels from a cell's edge. Failures sit past the end of the axis.
  along(value, metric) {
    return 5 + (this.cell - 20) * Math.min(value / this.limits[metric], 1) + (value === Infinity ? 8 : 0);
  }

  // Where a case lies in a cell, or null if it has nothing to show there.
  position(index, row, column) {
    const metric = row > column ? "hausdorff" : "mean";
    const [x, y] = [column, row].map((algorithm) => {
      const outcome = this.state.outcome(index, algorithm);
      return outcome.failed ? Infinity : outcome[metric];
    });
    if (x === null || y === null) return null;
    const up = row === column ? 5 + 0.2 * this.cell * ((index * 0.618) % 1) : this.along(y, metric);
    return [this.margin + column * this.cell + this.along(x, metric), (row + 1) * this.cell - up];
  }

  points(row, column) {
    return this.state.cases.map((_, index) => ({ index, at: this.position(index, row, column) })).filter(({ at }) => at);
  }

  eachCell(action) {
    this.state.algorithms.forEach((_, row) => this.state.algorithms.forEach((__, column) => action(row, column)));
  }

  // The axes fit the cases that are left in.
  draw() {
    const { cases, algorithms, excluded } = this.state;
    const kept = cases.flatMap((_, index) => (excluded.has(index) ? [] : algorithms.map((__, a) => this.state.outcome(index, a))));
    const limit = (metric) => kept.reduce((most, outcome) => Math.max(most, outcome[metric]), 0) || 1;
    this.limits = { mean: limit("mean"), hausdorff: limit("hausdorff") };
    const pen = this.base.getContext("2d");
    pen.clearRect(0, 0, this.side, this.side);
    this.eachCell((row, column) => this.drawCell(pen, row, column));
    pen.fillStyle = "#1b2430";
    pen.font = "12px sans-serif";
    pen.textAlign = "center";
    algorithms.forEach((name, a) => {
      pen.fillText(name, this.margin + (a + 0.5) * this.cell, this.side - this.margin + 16, this.cell - 6);
      pen.save();
      pen.rotate(-Math.PI / 2);
      pen.fillText(name, -(a + 0.5) * this.cell, this.margin - 8, this.cell - 6);
      pen.restore();
    });
    this.overlay();
  }

  drawCell(pen, row, column) {
    const { cell, state } = this;
    const [left, bottom] = [this.margin + column * cell, (row + 1) * cell];
    const metric = row > column ? "hausdorff" : "mean";
    pen.fillStyle = row > column ? "#fbf6ec" : "#f1f5fa";
    pen.fillRect(left + 1, bottom - cell + 1, cell - 2, cell - 2);
    const points = this.points(row, column);
    if (row === column) {
      const bins = new Array(12).fill(0);
      for (const { index, at } of points) if (!state.excluded.has(index)) bins[Math.floor((12 * (at[0] - left)) / cell)]++;
      pen.fillStyle = TG.category(row);
      const step = (0.55 * cell) / Math.max(...bins, 1);
      bins.forEach((count, bin) => pen.fillRect(left + (bin * cell) / 12 + 1, bottom - 0.22 * cell - 7, cell / 12 - 1, -count * step));
    } else {
      pen.strokeStyle = "#c3cad4";
      pen.stroke(new Path2D(`M${left + 5},${bottom - 5}l${cell - 20},${20 - cell}`));
    }
    pen.fillStyle = "#5b6675";
    pen.font = "10px sans-serif";
    pen.textAlign = "left";
    pen.fillText(`${metric === "mean" ? "mean" : "Hausdorff"} 0–${TG.format(this.limits[metric], 2)} mm`, left + 4, bottom - cell + 12, cell - 8);
    const radius = state.cases.length > 100 ? 1.4 : 2.6;
    for (const { index, at } of points) {
      const outcomes = [state.outcome(index, row), state.outcome(index, column)];
      pen.fillStyle = state.excluded.has(index) ? "#c3cad4"
        : outcomes.some((each) => each.failed) ? "#b83c00" : outcomes.some((each) => each.outlying) ? "#e69f00" : "#1b2430aa";
      pen.beginPath();
      pen.arc(...at, radius, 0, 2 * Math.PI);
      pen.fill();
    }
  }

  // Rings round the selected cases and the one under the pointer, in every cell.
  overlay(brush) {
    const { selected, hovered } = this.state;
    const pen = this.canvas.getContext("2d");
    pen.clearRect(0, 0, this.side, this.side);
    pen.drawImage(this.base, 0, 0, this.side, this.side);
    pen.lineWidth = 1.6;
    for (const [cases, colour, radius] of [[selected, "#0b5394", 4], [hovered === null ? [] : [hovered], "#e6007e", 6]]) {
      pen.strokeStyle = colour;
      this.eachCell((row, column) => cases.forEach((index) => {
        const at = this.position(index, row, column);
        pen.beginPath();
        if (at) pen.arc(...at, radius, 0, 2 * Math.PI);
        pen.stroke();
      }));
    }
    if (brush) pen.strokeRect(...brush[0], brush[1][0] - brush[0][0], brush[1][1] - brush[0][1]);
  }
};
