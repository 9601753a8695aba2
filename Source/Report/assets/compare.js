/* global TG */
"use strict";

// Links the scatterplot matrix, the regional view (a TG.View) and one case's error map.
TG.Explorer = class {
  constructor(element, { cases, algorithms, organs, excluded }) {
    this.organs = organs;
    this.state = {
      cases, algorithms, excluded: new Set(excluded), selected: [],
      outcome: (index, algorithm) => this.outcomes[index * algorithms.length + algorithm],
    };
    this.opened = { index: 0, algorithm: 0 };
    this.layOut(element);
    this.showOrgan(0);
    this.matrix.start();
  }

  layOut(element) {
    const { cases, algorithms } = this.state;
    const parts = (this.parts = {});
    const part = (tag, name, ...children) => (parts[name] = TG.el(tag, { class: name }, ...children));
    const button = (name, text, onclick) => TG.el("button", { name, onclick }, text);
    const isOdd = (outcome) => outcome.outlying || outcome.farOff;
    const outlying = () => [...cases.keys()].filter((index) => algorithms.some((_, a) => isOdd(this.state.outcome(index, a))));
    const still = element.querySelector(":scope > img");
    const controls = TG.el("div", { class: "controls" },
      button("exclude", "Exclude selected", () => this.exclude([...this.state.excluded, ...this.state.selected])),
      button("outliers", "Exclude outliers", () => this.exclude([...this.state.excluded, ...outlying()])),
      button("include", "Include all", () => this.exclude([])), part("span", "kept"));
    if (this.organs.length > 1) controls.prepend(TG.choice("Label", this.organs.map(({ name }) => name), (n) => this.showOrgan(n)));
    const global = TG.el("div", { class: algorithms.length > 5 ? "wide" : "" });
    this.matrix = new TG.Matrix(global, this.state, {
      describe: (index, shown) => `${cases[index]}: ${shown.map((a) => `${algorithms[a]} ${this.summary(index, a)}`).join("; ")}`,
      open: (index, algorithm) => this.open(index, algorithm),
      select: (indices) => this.select(indices),
    });
    global.append(TG.el("p", { class: "hint" }, "Below a cell's diagonal, the row's algorithm is better. A triangle lies beyond the axis."),
      TG.el("p", { class: "hint how" }, "A click opens the worse of a dot's two results; a drag selects several cases."));
    const top = TG.el("div", { class: "halves" }, global);
    element.append(controls, part("p", "printed"), top);
    if (!this.organs.some(({ regions }) => regions)) return;

    this.tolerance = TG.el("input", { type: "number", name: "tolerance", step: "any", min: 0, oninput: () => this.retolerate() });
    controls.append(TG.el("label", {}, "Tolerance (mm) ", this.tolerance));
    this.choices = [["case", cases, "index"], ["algorithm", algorithms, "algorithm"]].map(([name, names, key]) => {
      const label = TG.choice(name === "case" ? "Case" : "Algorithm", names, (n) => this.showCase({ ...this.opened, [key]: n }));
      label.lastChild.name = name;
      return label;
    });
    top.append(TG.el("div", {}, TG.el("h3", {}, "Best algorithms on the mean organ"), part("div", "regional", ...(still ? [still] : [])),
      part("div", "winners"), part("p", "hint")));
    parts.winners.classList.add("table");
    element.append(TG.el("div", { class: "halves" },
      TG.el("div", {}, part("h3", "case-title"), TG.el("div", { class: "controls" }, ...this.choices), part("div", "map")),
      part("div", "values")));
    this.regionView = new TG.RegionView(parts.regional, (region) => this.choose(region));
    this.caseView = new TG.View(parts.map, 1.6);
  }

  showOrgan(number) {
    this.organ = this.organs[number];
    this.outcomes = this.organ.outcomes.map(([status, mean, hausdorff, dice, outlying, farOff]) =>
      ({ status, mean, hausdorff, dice, outlying, farOff, failed: status !== "measured" && status !== "absent" }));
    this.regions = this.organ.regions && new TG.Regions(this.organ.regions, this.state);
    this.chosen = null;
    for (const name of this.regionView ? ["regional", "winners", "values", "map", "case-title"] : []) this.parts[name].hidden = !this.regions;
    if (this.regions) {
      this.tolerance.value = TG.format(this.regions.tolerance);
      this.regionView.show(this.regions);
      this.showCase(this.opened, true);
    }
    this.exclude(this.state.excluded);
  }

  summary(index, algorithm) {
    const { status, mean, hausdorff, dice } = this.state.outcome(index, algorithm);
    return status === "measured" ? `mean ${TG.format(mean)} mm, Hausdorff ${TG.format(hausdorff)} mm, Dice ${TG.format(dice)}` : status;
  }

  select(indices) {
    this.state.selected = indices;
    this.matrix.showSelection();
    const { cases, excluded } = this.state;
    this.parts.kept.textContent = `${cases.length - excluded.size} of ${cases.length} cases in, ${indices.length} selected`;
  }

  open(index, algorithm) {
    this.select([index]);
    if (this.regions) this.showCase({ index, algorithm });
  }

  exclude(indices) {
    this.state.excluded = new Set(indices);
    this.matrix.redraw();
    this.select([]);
    if (this.regions) this.choose(this.chosen);
    this.sayWhatIsShown();
  }

  // For paper and for saved pictures, which have no controls.
  sayWhatIsShown() {
    const { cases, excluded } = this.state;
    const tolerance = this.regions ? `, tolerance ${TG.format(this.regions.tolerance)} mm` : "";
    const text = `Label ${this.organ.name}, ${cases.length - excluded.size} of ${cases.length} cases${tolerance}`;
    this.parts.printed.textContent = `${text}.`;
    if (this.regions) this.regionView.view.caption = text;
  }

  retolerate() {
    if (!this.regions || !(this.tolerance.valueAsNumber >= 0)) return;
    this.regions.tolerance = this.tolerance.valueAsNumber;
    this.choose(this.chosen);
    this.sayWhatIsShown();
  }

  // Redraws all that depends on the cases left in, with one region (or none) singled out.
  choose(region) {
    const { regions, parts, state: { cases, excluded } } = this;
    this.chosen = region;
    const standings = regions.areas.map((_, r) => regions.standings(r));
    const winners = standings.map((rows) => [...rows.keys()].filter((a) => rows[a].best));
    this.regionView.paint(winners, region);
    this.listWinners(standings, winners);
    const names = [...excluded].slice(0, 12).map((index) => cases[index]).join(", ");
    parts.hint.textContent = excluded.size
      ? `Excluded: ${names}${excluded.size > 12 ? ", …" : ""}. Winners follow the cases left in; to redraw the borders too, run again with --exclude.` : "";
    parts.values.replaceChildren();
    if (region === null) parts.values.append(TG.el("p", { class: "hint how" }, "Choose a region to see its values."));
    else TG.regionValues(parts.values, regions, region, (index, a) => this.open(index, a));
  }

  // Each of the best with its own median error.
  listWinners(standings, winners) {
    const { regions, parts, state: { algorithms } } = this;
    const hadFocus = parts.winners.contains(document.activeElement) && document.activeElement.name;
    const named = (r) => (a) => {
      const { size, tendency } = standings[r][a];
      return `${algorithms[a]} ${TG.regionError(size).replace(" ", "\u00a0")}${tendency === "neither" ? "" : ` (${tendency})`}`;
    };
    const rows = winners.map((best, r) =>
      TG.el("tr", { class: r === this.chosen ? "chosen" : "", onclick: () => this.choose(r === this.chosen ? null : r) },
        TG.el("td", {}, TG.el("button", { name: `region-${r}`, "aria-pressed": r === this.chosen }, regions.first_number + r)),
        TG.el("td", { class: "number" }, regions.areas[r].toFixed(Math.max(...regions.areas) < 100 ? 2 : 0)),
        TG.el("td", {}, best.map(named(r)).join(", ") || "undecided")));
    const headings = [TG.el("th", {}, "Region"), TG.el("th", { class: "number" }, "Area (mm²)"), TG.el("th", {}, "Best, with its median error")];
    parts.winners.replaceChildren(TG.el("table", {}, TG.el("thead", {}, TG.el("tr", {}, ...headings)), TG.el("tbody", {}, ...rows)));
    TG.table(parts.winners, `Regions of label ${this.organ.name}`);
    if (hadFocus) parts.winners.querySelector(`[name="${hadFocus}"]`).focus();
  }

  showCase({ index, algorithm }, refit = false) {
    const { cases, algorithms } = this.state;
    const { maps } = this.organ;
    this.opened = { index, algorithm };
    [this.choices[0].lastChild.selectedIndex, this.choices[1].lastChild.selectedIndex] = [index, algorithm];
    this.parts["case-title"].textContent = `${cases[index]}, ${algorithms[algorithm]}: ${this.summary(index, algorithm)}`;
    this.parts.map.hidden = !maps;
    if (!maps) return;
    // One range for all of a case's algorithms, so that they can be compared; one that is far off has its own.
    const errors = algorithms.map((_, a) => TG.unpack(maps.errors[index * algorithms.length + a]));
    const inRange = errors.filter((_, a) => a === algorithm || !this.state.outcome(index, a).farOff);
    const reach = Number(TG.format(inRange.reduce((most, map) => map.reduce((m, e) => Math.max(m, Math.abs(e)), most), 0.001), 2));
    this.caseView.caption = `${cases[index]}, ${algorithms[algorithm]}, label ${this.organ.name}`;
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
