/* global TG */
"use strict";

// A plot as tg__plot_new makes it. Optional: log_y, and on a series colour, dashed, names and links.
TG.Plot = class {
  constructor(element, plot) {
    this.plot = plot;
    plot.series.forEach((series, index) => (series.colour = series.colour || TG.category(index)));
    this.bars = plot.series.filter((series) => series.style === "bars");
    const xs = plot.series.flatMap((series) => series.x);
    this.names = typeof xs[0] === "string" ? [...new Set(xs)] : null;
    const places = new Map((this.names || []).map((name, place) => [name, place]));
    this.place = (value) => (this.names ? places.get(value) : value);
    this.slot = this.names || !this.bars.length || this.bars[0].x.length < 2 ? 1 : this.bars[0].x[1] - this.bars[0].x[0];
    const reach = this.names || this.bars.length ? this.slot / 2 : 0;
    this.spanned = xs.map(this.place).flatMap((value) => (value === null ? [] : [value - reach, value + reach]));
    const key = plot.series.filter(({ name }) => name && plot.series.length > 1).map(({ name, colour }) => [name, colour]);
    this.chart = new TG.Chart(element, { title: plot.title, key, draw: (chart) => this.draw(chart) }).start();
  }

  draw(chart) {
    const { plot, names } = this;
    const [top, bottom, right] = [10, Math.round(Math.min(Math.max(0.42 * chart.width, 190), 250)), chart.width - 14];
    const ys = plot.series.flatMap((series) => series.y);
    const y = TG.axis(this.bars.length ? [0, ...ys] : ys, bottom, top, { log: plot.log_y, margin: 0.06 });
    const widest = (texts) => texts.reduce((most, text) => Math.max(most, TG.Chart.textWidth(text)), 0);
    const left = 28 + widest(y.ticks.map(y.text));
    const spanned = this.spanned.concat(plot.marks.map((mark) => mark.x));
    const x = TG.axis(spanned, left, right, { margin: names ? 0 : 0.03, count: Math.max((right - left) / 70, 3) });
    for (const tick of y.ticks) {
      chart.add("line", { x1: left, x2: right, y1: y.at(tick), y2: y.at(tick), stroke: "#e6e9ee" });
      chart.label(left - 6, y.at(tick) + 4, y.text(tick), { "text-anchor": "end" });
    }
    chart.add("line", { x1: left, x2: right, y1: bottom, y2: bottom, stroke: "#8993a1" });
    const below = names ? this.drawNames(chart, x, bottom, (right - left) / names.length, widest(names)) : 20;
    const isCounted = plot.series.every((series) => series.x.every(Number.isInteger));
    for (const tick of names ? [] : x.ticks.filter((each) => !isCounted || Number.isInteger(each)))
      chart.label(x.at(tick), bottom + 16, isCounted ? String(tick + 0) : x.text(tick));
    chart.label((left + right) / 2, bottom + below + 14, plot.x_label);
    chart.label(-(top + bottom) / 2, 12, plot.y_label, { transform: "rotate(-90)" });
    this.taken = [];
    for (const series of plot.series) this.drawSeries(chart, series, x, y);
    plot.marks.forEach((mark, index) => {
      const at = x.at(mark.x);
      const onLeft = at + TG.Chart.textWidth(mark.label || "") > right;
      chart.add("line", { x1: at, x2: at, y1: top, y2: bottom, stroke: "#1b2430", "stroke-dasharray": "3 3" });
      chart.label(at + (onLeft ? -4 : 4), top + 12 + 14 * (index % 6), mark.label, {
        "text-anchor": onLeft ? "end" : "start", stroke: "#fff", "stroke-width": 3, "paint-order": "stroke",
      });
    });
    return bottom + below + 20;
  }

  // Level if they fit, else upright and as many as there is room for. Returns their height.
  drawNames(chart, x, bottom, pitch, widest) {
    const [LINE, LONGEST] = [14, 110];
    const isLevel = widest + 6 <= pitch;
    const every = isLevel ? 1 : Math.ceil(LINE / pitch);
    this.names.forEach((name, place) => {
      if (place % every) return;
      if (isLevel) chart.label(x.at(place), bottom + 16, name);
      else chart.label(-bottom - 6, x.at(place) + 4, TG.Chart.shortened(name, LONGEST), { "text-anchor": "end", transform: "rotate(-90)" });
    });
    return isLevel ? 20 : Math.min(widest, LONGEST) + 10;
  }

  drawSeries(chart, series, x, y) {
    const { plot, names, bars } = this;
    const points = series.x.flatMap((value, i) => {
      if (value === null || series.y[i] === null) return [];
      const name = series.names && series.names[i];
      const where = names ? value : `${name ? `${name}: ` : ""}${plot.x_label} ${TG.format(value, 4)}`;
      const what = plot.series.length > 1 && series.name ? `${series.name}, ${plot.y_label}` : plot.y_label;
      const text = `${where}; ${what} ${TG.format(series.y[i], 4)}`;
      return [{ x: x.at(this.place(value)), y: y.at(series.y[i]), text, name, link: series.links && series.links[i] }];
    });
    const tip = (point) => TG.el("svg:title", {}, point.text);
    const fill = series.colour;
    if (series.style === "bars") {
      const group = (x.at(this.spanned[1]) - x.at(this.spanned[0])) * (names ? 0.8 : 1);
      const width = group / bars.length;
      for (const point of points) {
        point.x += width * (bars.indexOf(series) + 0.5) - group / 2;
        point.base = y.at(0);
        chart.add("rect", { x: point.x - width / 2, y: Math.min(point.y, point.base), width, height: Math.abs(point.base - point.y), fill }, tip(point));
      }
    } else if (series.style === "points") {
      for (const point of points) chart.add("circle", { cx: point.x, cy: point.y, r: 3.2, fill }, tip(point));
      if (!names) this.nameDots(chart, points.filter(({ name }) => name));
    } else {
      const step = (point, i) =>
        i === 0 ? `M${point.x},${point.y}`
          : series.style === "steps" ? `H${(points[i - 1].x + point.x) / 2}V${point.y}H${point.x}` : `L${point.x},${point.y}`;
      chart.add("path", { d: points.map(step).join(""), fill: "none", stroke: fill, "stroke-width": 1.8, "stroke-dasharray": series.dashed ? "5 3" : "none" });
    }
    for (const point of points) chart.spots.push(point);
  }

  // Beside each dot where there is room, the outermost first. The others show theirs when chosen.
  nameDots(chart, points) {
    const MOST_TRIED = 60;
    const middle = ["x", "y"].map((axis) => points.reduce((sum, point) => sum + point[axis] / points.length, 0));
    const away = (point) => Math.hypot(point.x - middle[0], point.y - middle[1]);
    for (const point of points) this.taken.push([point.x - 3, point.x + 3, point.y]);
    for (const point of [...points].sort((a, b) => away(b) - away(a)).slice(0, MOST_TRIED)) {
      const text = TG.Chart.shortened(point.name, 120);
      const width = (TG.Chart.textWidth(text) * 11) / 12;
      const isFree = (from) => from > 50 && from + width < chart.width &&
        this.taken.every(([low, high, y]) => Math.abs(y - point.y) > 11 || high < from || low > from + width);
      const from = [point.x + 6, point.x - 6 - width].find(isFree);
      if (from === undefined) continue;
      this.taken.push([from, from + width, point.y]);
      chart.label(from, point.y + 4, text, { "text-anchor": "start", "font-size": 11 });
    }
  }
};

TG.widgets.plot = (element, plot) => new TG.Plot(element, plot);
