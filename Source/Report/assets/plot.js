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

// An axis over `values` that maps them to pixels `from` to `to`: {at(value), ticks}.
TG.axis = (values, from, to, { log = false, margin = 0 } = {}) => {
  const warp = log ? Math.log10 : (value) => value;
  const finite = values.filter((value) => value !== null).map(warp).filter(Number.isFinite);
  let low = finite.reduce((a, b) => Math.min(a, b), finite[0] || 0);
  let high = finite.reduce((a, b) => Math.max(a, b), low);
  const spare = high > low ? (high - low) * margin : Math.abs(low) * 0.05 || 1;
  low -= low === 0 && high > 0 ? 0 : spare;
  high += spare;
  const ticks = TG.ticks(low, high);
  return {
    at: (value) => from + ((Math.max(warp(value), low) - low) / (high - low)) * (to - from),
    ticks: log ? ticks.filter(Number.isInteger).map((tick) => 10 ** tick) : ticks,
  };
};

// The SVG for a plot as tg__plot_new makes it. Optional: log_y, and on a series colour and dashed.
TG.chart = (plot) => {
  const [width, height, left, right, top, bottom] = [560, 290, 62, 548, 10, 246];
  const svg = TG.el("svg:svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": plot.title });
  const add = (tag, attributes, ...children) => svg.appendChild(TG.el(`svg:${tag}`, attributes, ...children));
  const label = (x, y, text, more) => add("text", { x, y, "text-anchor": "middle", ...more }, text || "");

  const bars = plot.series.filter((series) => series.style === "bars");
  const xs = plot.series.flatMap((series) => series.x);
  const names = typeof xs[0] === "string" ? [...new Set(xs)] : null;
  const place = names ? (name) => names.indexOf(name) : (value) => value;
  const slot = names || !bars.length || bars[0].x.length < 2 ? 1 : bars[0].x[1] - bars[0].x[0];
  const reach = names || bars.length ? slot / 2 : 0;
  const spanned = xs.map(place).flatMap((value) => [value - reach, value + reach]);
  const x = TG.axis([...spanned, ...plot.marks.map((mark) => mark.x)], left, right, { margin: 0.02 });
  const ys = plot.series.flatMap((series) => series.y);
  const y = TG.axis(bars.length ? [0, ...ys] : ys, bottom, top, { log: plot.log_y, margin: 0.05 });

  for (const tick of y.ticks) {
    add("line", { x1: left, x2: right, y1: y.at(tick), y2: y.at(tick), stroke: "#e6e9ee" });
    const text = plot.log_y && tick >= 1e4 ? tick.toExponential(0) : TG.format(tick, 6);
    label(left - 6, y.at(tick) + 4, text, { "text-anchor": "end" });
  }
  const every = names ? Math.ceil(names.length / 16) : 1;
  for (const tick of names ? names.filter((_, i) => i % every === 0) : x.ticks)
    label(x.at(place(tick)), bottom + 16, names ? tick : TG.format(tick, 6), names && names.length > 8 ? { style: "font-size:9px" } : {});
  add("line", { x1: left, x2: right, y1: bottom, y2: bottom, stroke: "#8993a1" });
  label((left + right) / 2, height - 8, plot.x_label);
  label(-(top + bottom) / 2, 12, plot.y_label, { transform: "rotate(-90)" });

  plot.series.forEach((series, index) => {
    const colour = series.colour || TG.category(index);
    const points = series.x
      .map((value, i) => ({ x: x.at(place(value)), y: y.at(series.y[i]), value, height: series.y[i] }))
      .filter((point) => point.height !== null);
    const tip = (point) =>
      TG.el("svg:title", {}, `${series.name || ""} ${names ? point.value : TG.format(point.value, 4)}: ${TG.format(point.height, 5)}`);
    if (series.style === "bars") {
      const group = ((x.at(spanned[1]) - x.at(spanned[0])) * (names ? 0.8 : 1));
      const wide = group / bars.length;
      for (const point of points) {
        const start = point.x - group / 2 + wide * bars.indexOf(series);
        const box = { x: start, y: Math.min(point.y, y.at(0)), width: wide, height: Math.abs(y.at(0) - point.y) };
        add("rect", { ...box, fill: colour }, tip(point));
      }
    } else if (series.style === "points") {
      for (const point of points) add("circle", { cx: point.x, cy: point.y, r: 3.2, fill: colour }, tip(point));
    } else {
      const step = (point, i) =>
        i === 0 ? `M${point.x},${point.y}`
          : series.style === "steps" ? `H${(points[i - 1].x + point.x) / 2}V${point.y}H${point.x}` : `L${point.x},${point.y}`;
      const dashes = series.dashed ? "5 3" : "none";
      add("path", { d: points.map(step).join(""), fill: "none", stroke: colour, "stroke-width": 1.8, "stroke-dasharray": dashes });
    }
  });

  plot.marks.forEach((mark, index) => {
    const at = x.at(mark.x);
    const onLeft = at > (left + 3 * right) / 4;
    add("line", { x1: at, x2: at, y1: top, y2: bottom, stroke: "#1b2430", "stroke-dasharray": "3 3" });
    label(at + (onLeft ? -4 : 4), top + 12 + 14 * (index % 6), mark.label, {
      "text-anchor": onLeft ? "end" : "start", stroke: "#fff", "stroke-width": 3, "paint-order": "stroke",
    });
  });
  return svg;
};

TG.widgets.plot = (element, plot) => {
  const entries = plot.series.map((series, index) => [series.name, series.colour || TG.category(index)]);
  element.append(TG.el("div", { class: "chart-title" }, plot.title), TG.chart(plot));
  if (entries.length > 1) element.append(TG.key(entries.filter(([name]) => name)));
};
