/* global TG */
"use strict";

// The part with its markers (a TG.View), the list of findings, and the slices of the chosen one. A finding,
// characteristic or feature is chosen on the part, in the list or in its table; the others follow.
TG.widgets.evaluate = (element, data) => {
  const MOST_LABELS = 60;
  const { findings, characteristics, features } = data;
  const groups = { findings, characteristics, features };
  findings.forEach((finding, index) => (finding.label = `${index + 1}${finding.tone === "inconclusive" ? "?" : ""}`));
  for (const [group, items] of Object.entries(groups)) for (const item of items) item.group = group;

  // The opening view faces the first flaw of the surface, or else the first dimension.
  const outer = findings.filter((finding) => !finding.within);
  const { normal } = outer.find((finding) => finding.characteristic < 0) || outer[0] || {};
  for (const scene of normal ? data.scenes : []) {
    const side = Math.sign(normal.reduce((sum, part, axis) => sum + part * scene.eye[axis], 0)) || 1;
    scene.eye = scene.eye.map((part, axis) => side * part + 0.5 * normal[axis]);
  }

  const main = TG.el("div", { class: "main" }, ...element.querySelectorAll(":scope > img"));
  const list = TG.el("ol", { class: "finding-list" });
  const detail = TG.el("div", { class: "detail", "aria-live": "polite" });
  const slices = TG.el("div", { class: "slices" });
  element.append(main, TG.el("div", { class: "side" }, list, detail, slices));
  const view = TG.widgets.view(main, { scenes: data.scenes, opening: data.opening, aspect: 1.45 });
  const layers = Object.keys(groups).filter((group) => groups[group].length);
  let layer = findings.length || characteristics.length ? layers[0] : "none";
  let chosen = null;
  let isCut = false;

  const nameOf = (item) => (item.label ? `${item.label}. ${item.title}` : item.title);
  function update() {
    const shown = new Set([...(groups[layer] || []).slice(0, MOST_LABELS), ...(chosen ? [chosen] : [])]);
    view.setMarkers([...shown].map((item) => ({
      ...item, label: item.label || item.title, title: `${nameOf(item)}: ${item.text}`, chosen: item === chosen,
      stays: item.group === "findings", onChoose: () => choose(item),
    })));
    const { name } = view.scene;
    view.caption = `${name[0].toUpperCase()}${name.slice(1)}${chosen ? `, at ${nameOf(chosen)}` : ""}${isCut ? ", cut away in front" : ""}`;
    for (const item of Object.values(groups).flat())
      for (const part of [item.row, item.entry]) if (part) part.classList.toggle("chosen", item === chosen);
  }

  function describe(item) {
    const withSlices = !item ? { close_up: data.overview }
      : item.close_up ? item : findings.find((finding) => characteristics[finding.characteristic] === item);
    const showRow = () => {
      item.row.scrollIntoView({ block: "center" });
      item.row.querySelector("button").focus({ preventScroll: true });
    };
    detail.replaceChildren(...(!item ? [TG.el("b", {}, "Slices through the middle")] : [
      TG.el("b", {}, `${nameOf(item)}${item.standing ? ` (${item.standing})` : ""}`),
      ` ${item.text[0].toUpperCase()}${item.text.slice(1)} `,
      ...(item.row ? [TG.el("button", { class: "to-row", onclick: showRow }, "Show in the table")] : [])]));
    slices.replaceChildren(...(withSlices ? [
      ...TG.slices(withSlices.close_up, data.anatomical),
      TG.key([["reference", TG.slices.colours.reference], ["measured surface", TG.slices.colours.measured]])] : []));
  }

  function choose(item) {
    chosen = item;
    // A patch is shown on the map that holds its value.
    if (item.scene !== undefined && view.scene !== data.scenes[item.scene]) view.choose(item.scene);
    isCut = view.turnTo({ ...item, hollow: item.group === "findings" && item.title === "Pore" });
    describe(item);
    update();
  }

  view.onScene = update;
  view.onReset = () => {
    [chosen, isCut] = [null, false];
    update();
  };
  // A click on a patch is as good as one on its marker.
  view.onPick = (hit) => {
    const share = ({ position, size = 0 }) =>
      Math.hypot(...position.map((mm, axis) => mm - hit.point[axis])) / Math.max(size, view.radius / 12);
    const [nearest] = hit ? [...findings].sort((a, b) => share(a) - share(b)) : [];
    if (nearest && nearest !== chosen && share(nearest) < 1) choose(nearest);
  };

  for (const finding of findings)
    finding.entry = list.appendChild(TG.el("li", { class: finding.tone },
      TG.el("button", { onclick: () => choose(finding) }, TG.el("i", {}, finding.label),
        TG.el("b", {}, finding.title),
        ` (${finding.standing}): ${finding.characteristic < 0 ? finding.text : characteristics[finding.characteristic].title}`)));
  list.hidden = !findings.length;
  for (const [group, items] of Object.entries(groups))
    document.querySelectorAll(`section.${group} tbody tr`).forEach((row, index) => {
      const item = Object.assign(items[index], { row });
      row.cells[0].replaceChildren(TG.el("button", { title: "Show on the part" }, row.cells[0].textContent));
      row.classList.add("leads", item.tone);
      row.addEventListener("click", () => {
        choose(item);
        element.scrollIntoView({ block: "start" });
        (view.canvas || detail).focus({ preventScroll: true });
      });
    });
  if (view.works && layers.length) {
    const names = [...layers, "none"];
    const menu = TG.choice("Label", names, (index) => {
      layer = names[index];
      update();
    });
    Object.assign(menu.querySelector("select"), { name: "labels", value: layer });
    main.querySelector(".controls > label").after(menu);
  }
  document.querySelector(".opening .banner").prepend(
    TG.el("button", { class: "print", onclick: () => window.print() }, "Print, with certificate"));
  describe(findings[0]);
  update();
  return view;
};
