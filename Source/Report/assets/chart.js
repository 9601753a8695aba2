/* global TG */
"use strict";

// Round values from low to high, about `count` of them.
TG.ticks = (low, high, count = 6) => {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const ticks = [];
  for (let n = Math.ceil(low / step - 1e-9); n <= high / step + 1e-9; n++) ticks.push(n * step);
  return ticks;
};

// An axis over `values` that maps them to pixels `from` to `to`: {at(value), holds(value), ticks,
// text(tick)}. What lies beyond it is put at its end. All ticks have the same decimals.
TG.axis = (values, from, to, { log = false, margin = 0, count = 6 } = {}) => {
  const warp = log ? Math.log10 : (value) => value;
  const finite = values.filter((value) => value !== null).map(warp).filter(Number.isFinite);
  let low = finite.reduce((a, b) => Math.min(a, b), finite[0] || 0);
  let high = finite.reduce((a, b) => Math.max(a, b), low);
  const spare = high - low > 1e-9 * Math.abs(low) ? (high - low) * margin : Math.abs(low) * 0.05 || 1;
  low -= low === 0 && high > 0 ? 0 : spare;
  high += spare;
  const ticks = TG.ticks(low, high, count);
  const decimals = Math.min(Math.max(-Math.floor(Math.log10((ticks[1] - ticks[0]) || high - low) + 1e-6), 0), 12);
  return {
    at: (value) => from + ((Math.min(Math.max(warp(value), low), high) - low) / (high - low)) * (to - from),
    holds: (value) => log || (value >= low && value <= high),
    ticks: log ? ticks.filter(Number.isInteger).map((tick) => 10 ** tick) : ticks,
    text: (tick) => (!log ? (tick + 0).toFixed(decimals) : tick >= 1e4 ? tick.toExponential(0) : TG.format(tick)),
  };
};

// Of each list of values, those that an axis should span: all but the few that would squash the
// rest. They lie beyond the quartiles by over three times their distance, and twice the median.
TG.usual = (lists) => {
  const all = lists.map((list) => Float64Array.from(list.filter(Number.isFinite)).sort());
  const kept = all.flatMap((sorted) => {
    const [low, middle, high] = [0.25, 0.5, 0.75].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
    const reach = sorted.length < 5 ? Infinity : Math.max(3 * (high - low), 2 * Math.abs(middle));
    return [...sorted].filter((value) => value >= low - reach && value <= high + reach);
  });
  return kept.some((value) => Math.abs(value) > 1e-4) ? kept : all.flatMap((sorted) => [...sorted]);
};

// An SVG chart that is laid out for the width it has, and can be saved. `draw(chart)` uses its
// `width`, `add`, `label` and `spots`, and returns the height. A spot is {x, y, text}, with `link` or
// `open()` if it leads somewhere: the pointer, a tap or the arrow keys choose one, and its text shows.
TG.Chart = class {
  constructor(element, { title, key = [], draw, leastWidth = 0 }) {
    Object.assign(this, { title, key, draw, leastWidth });
    this.svg = TG.el("svg:svg", {
      role: "group", tabindex: 0, "aria-label": `${title}. The arrow keys read its values.`,
      "font-family": "system-ui, Helvetica, Arial, sans-serif", "font-size": 12,
    });
    this.frame = TG.el("div", { class: "frame" }, this.svg);
    this.reading = TG.el("span", { class: "reading", "aria-live": "polite" });
    const save = TG.el("button", { name: "svg", "aria-label": `Save ${title} as SVG`, onclick: () => this.save() }, "Save SVG");
    element.append(TG.el("div", { class: "chart-title" }, title), this.frame, TG.key(key), TG.el("div", { class: "tools" }, this.reading, save));
    this.listen();
  }

  // Draws it now, and again whenever its width changes.
  start() {
    this.redraw();
    new ResizeObserver(() => requestAnimationFrame(() => this.width !== this.room() && this.redraw())).observe(this.frame);
    return this;
  }

  room() {
    return Math.max(this.frame.clientWidth || this.width || 560, this.leastWidth);
  }

  redraw() {
    this.width = this.room();
    this.spots = [];
    this.svg.replaceChildren();
    this.height = this.draw(this);
    this.svg.setAttribute("viewBox", `0 0 ${this.width} ${this.height}`);
    this.svg.style.setProperty("--least", `${this.leastWidth}px`);
    this.ring = this.add("path", { class: "passing", fill: "none", stroke: "#e6007e", "stroke-width": 2, "pointer-events": "none" });
  }

  add(tag, attributes, ...children) {
    return this.svg.appendChild(TG.el(`svg:${tag}`, attributes, ...children));
  }

  label(x, y, text, more) {
    return this.add("text", { x, y, "text-anchor": "middle", fill: "#4a5463", ...more }, text || "");
  }

  // Path data for circles round [x, y] places.
  static circles(places, radius) {
    return places.map(([x, y]) => `M${(x - radius).toFixed(1)},${y.toFixed(1)}a${radius},${radius} 0 1 0 0,-.01z`).join("");
  }

  static triangles(places, radius) {
    return places.map(([x, y]) => `M${x.toFixed(1)},${(y - radius).toFixed(1)}l${radius},${1.8 * radius}h${-2 * radius}z`).join("");
  }

  static textWidth(text) {
    TG.Chart.pen = TG.Chart.pen || Object.assign(TG.el("canvas").getContext("2d"), { font: "12px system-ui, Helvetica, Arial, sans-serif" });
    return TG.Chart.pen.measureText(text).width;
  }

  // Names that share a start often differ at their end, so the middle goes.
  static shortened(text, width) {
    const letters = [...text];
    const keeping = (count) => `${letters.slice(0, count >> 1).join("")}…${letters.slice(letters.length - count + (count >> 1)).join("")}`;
    if (TG.Chart.textWidth(text) <= width) return text;
    let count = Math.min(letters.length, 80) - 1;
    while (count > 2 && TG.Chart.textWidth(keeping(count)) > width) count--;
    return keeping(count);
  }

  place(event) {
    const box = this.svg.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top].map((at) => (at * this.width) / box.width);
  }

  // The spots that may lie near a place.
  spotsAt() {
    return this.spots;
  }

  nearest(event) {
    const at = this.place(event);
    let [best, least] = [null, event.pointerType === "touch" ? 30 : 16];
    for (const spot of this.spotsAt(at)) {
      const down = spot.base === undefined ? spot.y - at[1] : Math.max(Math.min(spot.y, spot.base) - at[1], at[1] - Math.max(spot.y, spot.base), 0);
      const away = Math.hypot(spot.x - at[0], down);
      if (away < least) [best, least] = [spot, away];
    }
    return best;
  }

  choose(spot) {
    this.chosen = spot;
    this.ring.setAttribute("d", TG.Chart.circles(!spot ? [] : spot.places ? spot.places() : [[spot.x, spot.y]], 6));
    this.reading.replaceChildren(!spot ? "" : spot.link ? TG.el("a", { href: TG.link(spot.link) }, spot.text) : spot.text);
    this.svg.style.cursor = spot && (spot.link || spot.open) ? "pointer" : "";
  }

  follow(spot) {
    if (spot && spot.open) spot.open();
    if (spot && spot.link) window.location.href = TG.link(spot.link);
  }

  listen() {
    const on = (type, action) => this.svg.addEventListener(type, action);
    let pressed = null;
    on("pointerdown", (event) => (pressed = event));
    on("pointermove", (event) => event.pointerType !== "touch" && this.choose(this.nearest(event)));
    on("pointerup", (event) => {
      if (!pressed || event.button || Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > 4) return;
      const spot = this.nearest(event);
      // A finger cannot point without pressing, so its first tap on a link only shows it.
      const waits = event.pointerType === "touch" && spot && spot.link && spot !== this.chosen;
      this.choose(spot);
      if (!waits) this.follow(spot);
    });
    on("keydown", (event) => {
      const [at, last] = [this.spots.indexOf(this.chosen), this.spots.length - 1];
      const to = { ArrowRight: at + 1, ArrowLeft: at - 1, PageDown: at + 10, PageUp: at - 10, Home: 0, End: last }[event.key];
      if (event.key === "Enter") this.follow(this.chosen);
      else if (event.key === "Escape") this.choose(null);
      if (to === undefined) return;
      this.choose(this.spots[Math.min(Math.max(to, 0), last)]);
      event.preventDefault();
    });
  }

  // With its title above and its key below.
  save() {
    const copy = this.svg.cloneNode(true);
    const add = (tag, attributes, ...children) => copy.appendChild(TG.el(`svg:${tag}`, attributes, ...children));
    for (const passing of copy.querySelectorAll(".passing")) passing.remove();
    const width = Math.max(this.width, 1.25 * TG.Chart.textWidth(this.title) + 16);
    let [x, y] = [8, this.height + 16];
    for (const [name, colour] of this.key) {
      const needed = TG.Chart.textWidth(name) + 32;
      if (x > 8 && x + needed > width) [x, y] = [8, y + 18];
      add("rect", { x, y: y - 10, width: 11, height: 11, fill: colour });
      add("text", { x: x + 16, y }, name);
      x += needed;
    }
    add("text", { x: 8, y: -10, "font-size": 13, "font-weight": 600 }, this.title);
    const height = y + 38;
    copy.prepend(TG.el("svg:rect", { y: -28, width, height, fill: "#fff" }));
    for (const name of ["style", "tabindex", "aria-label", "role", "class"]) copy.removeAttribute(name);
    for (const [name, value] of Object.entries({ viewBox: `0 -28 ${width} ${height}`, width, height })) copy.setAttribute(name, value);
    TG.save(new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" }), TG.fileName(this.title, "svg"));
  }
};
