/* global TG */
"use strict";

// Links the scatterplot matrix, the regional view (a TG.View) and one case's error map.
TG.Explorer = class {
  constructor(element, { cases, algorithms, organs, excluded }) {
    this.organs = organs;
    this.state = {
      cases, algorithms, excluded: new Set(excluded), selected: [], hovered: null,
      outcome: (index, algorithm) => this.outcomes[index * algorithms.length + algorithm],
    };
    this.opened = { index: 0, algorithm: 0 };
    this.matrix = new TG.Matrix(this.state, {
      hover: (index) => this.hover(index),
      open: (index, algorithm) => this.open(index, algorithm),
      select: (indices) => this.select(indices),
    });
    this.layOut(element);
    this.showOrgan(0);
  }

  layOut(element) {
    const { cases, algorithms } = this.state;
    const parts = (this.parts = {});
    const part = (tag, name, ...children) => (parts[name] = TG.el(tag, { class: name }, ...children));
    const button = (name, text, onclick) => TG.el("button", { name, onclick }, text);
    const hint = (text) => TG.el("p", { class: "hint" }, text);
    const outlying = () => [...cases.keys()].filter((index) => algorithms.some((_, a) => this.state.outcome(index, a).outlying));
    const still = element.querySelector(":scope > img");
    const controls = TG.el("div", { class: "controls" },
      button("exclude", "Exclude selected", () => this.exclude([...this.state.excluded, ...this.state.selected])),
      button("outliers", "Exclude outliers", () => this.exclude([...this.state.excluded, ...outlying()])),
      button("include", "Include all", () => this.exclude([])), part("span", "kept"));
    if (this.organs.length > 1) controls.prepend(TG.choice("Label", this.organs.map(({ name }) => name), (n) => this.showOrgan(n)));
    const global = TG.el("div", { class: algorithms.length > 5 ? "wide" : "" }, TG.el("h3", {}, "Case by case"), this.matrix.canvas,
      TG.key([["case", "#1b2430"], ["outlying", "#e69f00"], ["failed (past the axis)", "#b83c00"], ["excluded", "#c3cad4"]]),
      hint("Below a cell's diagonal, the row's algorithm is better. Click a case to open it; drag to select several."),
      part("div", "hovered"));
    const top = TG.el("div", { class: "halves" }, global);
    element.append(controls, top);
    if (!this.organs.some(({ regions }) => regions)) return;

    this.tolerance = TG.el("input", { type: "number", name: "tolerance", step: "any", min: 0, oninput: () => this.retolerate() });
    controls.append(TG.el("label", {}, "Tolerance (mm) ", this.tolerance));
    this.choices = [["case", cases, "index"], ["algorithm", algorithms, "algorithm"]].map(([name, names, key]) => {
      const label = TG.choice(name === "case" ? "Case" : "Algorithm", names, (n) => this.showCase({ ...this.opened, [key]: n }));
      label.lastChild.name = name;
      return label;
    });
    top.append(TG.el("div", {}, TG.el("h3", {}, "Best algorithms on the mean organ"), part("div", "regional", ...(still ? [still] : [])),
      TG.key(algorithms.map((name, a) => [name, TG.category(a)])), part("div", "winners"), part("p", "hint")));
    element.append(TG.el("div", { class: "halves" },
      TG.el("div", {}, part("h3", "case-title"), TG.el("div", { class: "controls" }, ...this.choices), part("div", "map")),
      part("div", "values")));
    this.regionView = new TG.RegionView(parts.regional, (region) => this.choose(region));
    this.caseView = new TG.View(parts.map, 1.6);
  }

  showOrgan(number) {
    this.organ = this.organs[number];
    this.outcomes = this.organ.outcomes.map(([status, mean, hausdorff, dice, outlying]) =>
      ({ status, mean, hausdorff, dice, outlying, failed: status !== "measured" && status !== "absent" }));
    this.regions = this.organ.regions && new TG.Regions(this.organ.regions, this.state);
    this.chosen = null;
    for (const name of this.regionView ? ["regional", "winners", "values", "map"] : []) this.parts[name].hidden = !this.regions;
    if (this.regions) {
      this.tolerance.value = TG.format(this.regions.tolerance);
      this.regionView.show(this.regions);
      this.showCase(this.opened, true);
    }
    this.exclude(this.state.excluded);
  }

  hover(index) {
    if (index === this.state.hovered) return;
    this.state.hovered = index;
    this.matrix.overlay();
    this.parts.hovered.textContent = index === null ? ""
      : `${this.state.cases[index]}: ${this.state.algorithms.map((name, a) => `${name} ${this.summary(index, a)}`).join("; ")}`;
  }

  summary(index, algorithm) {
    const { status, mean, hausdorff, dice } = this.state.outcome(index, algorithm);
    return status === "measured" ? `mean ${TG.format(mean)} mm, Hausdorff ${TG.format(hausdorff)} mm, Dice ${TG.format(dice)}` : status;
  }

  select(indices) {
    this.state.selected = indices;
    this.matrix.overlay();
    const { cases, excluded } = this.state;
    this.parts.kept.textContent = `${cases.length - excluded.size} of ${cases.length} cases in, ${indices.length} selected`;
  }

  open(index, algorithm) {
    this.select([index]);
    if (this.regions) this.showCase({ index, algorithm });
  }

  exclude(indices) {
    this.state.excluded = new Set(indices);
    this.matrix.draw();
    this.select([]);
    if (this.regions) this.choose(this.chosen);
  }

  retolerate() {
    if (!this.regions || !(this.tolerance.valueAsNumber >= 0)) return;
    this.regions.tolerance = this.tolerance.valueAsNumber;
    this.choose(this.chosen);
  }

  // Redraws all that depends on the cases left in, with one region (or none) singled out.
  choose(region) {
    const { regions, parts, state: { algorithms, cases, excluded } } = this;
    this.chosen = region;
    const standings = regions.areas.map((_, r) => regions.standings(r));
    const winners = standings.map((rows) => [...rows.keys()].filter((a) => rows[a].best));
    this.regionView.paint(winners, region);
    const cells = (tag, texts) => texts.map((text) => TG.el(tag, {}, text));
    const named = (r) => (a) => algorithms[a] + (standings[r][a].tendency === "neither" ? "" : ` (${standings[r][a].tendency})`);
    const rows = winners.map((best, r) =>
      TG.el("tr", { class: r === region ? "chosen" : "", onclick: () => this.choose(r === region ? null : r) },
        ...cells("td", [regions.first_number + r, TG.format(regions.areas[r]), best.map(named(r)).join(", "),
          TG.format(Math.min(...standings[r].map(({ size }) => size)))])));
    parts.winners.replaceChildren(TG.el("table", {},
      TG.el("thead", {}, TG.el("tr", {}, ...cells("th", ["Region", "mm²", "Best (over- or under-segments)", "Error, mm"]))),
      TG.el("tbody", {}, ...rows)));
    const names = [...excluded].slice(0, 12).map((index) => cases[index]).join(", ");
    parts.hint.textContent = excluded.size
      ? `Excluded: ${names}${excluded.size > 12 ? ", …" : ""}. Winners follow the cases left in; to redraw the borders too, run again with --exclude.` : "";
    parts.values.replaceChildren(...(region === null ? [TG.el("p", { class: "hint" }, "Click a region to see its values.")]
      : [TG.el("h3", {}, `Region ${regions.first_number + region}`), TG.regionValues(regions, region, (index, a) => this.open(index, a))]));
  }

  showCase({ index, algorithm }, refit = false) {
    const { cases, algorithms } = this.state;
    const { maps } = this.organ;
    this.opened = { index, algorithm };
    [this.choices[0].lastChild.selectedIndex, this.choices[1].lastChild.selectedIndex] = [index, algorithm];
    this.parts["case-title"].textContent = `${cases[index]}, ${algorithms[algorithm]}: ${this.summary(index, algorithm)}`;
    this.parts.map.hidden = !maps;
    if (!maps) return;
    // One range for all of a case's algorithms, so that they can be compared.
    const errors = algorithms.map((_, a) => TG.unpack(maps.errors[index * algorithms.length + a]));
    const reach = Number(TG.format(errors.reduce((most, map) => map.reduce((m, e) => Math.max(m, Math.abs(e)), most), 0.001), 2));
    const measured = this.state.outcome(index, algorithm).status === "measured";
    const mean = TG.unpackMesh(maps.mesh);
    const own = TG.unpack(maps.shapes[index]);
    this.caseView.show({
      meshes: [{ mesh: own.some(Boolean) ? { ...mean, positions: own } : mean, values: errors[algorithm].map((e) => (measured ? e : NaN)) }],
      scale: { palette: "diverging", low: -reach, high: reach, label: "Under- (blue) to over-segmented (red)", unit: "mm" },
      eye: TG.broadside(mean.positions),
    }, refit);
  }
};

TG.widgets.compare = (element, data) => new TG.Explorer(element, data);
