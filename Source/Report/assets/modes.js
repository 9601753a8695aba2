/* global TG */
"use strict";

// {mean, modes: [{shifts, share}], eye, up}: a shape model with a slider for each mode, coloured by
// how far each landmark has moved out from the mean.
TG.widgets.modes = (element, { mean, modes, eye, up }) => {
  const controls = element.appendChild(TG.el("div", { class: "controls" }));
  const view = new TG.View(element, 2.6);
  const mesh = TG.unpackMesh(mean);
  const shifts = modes.map((mode) => TG.unpack(mode.shifts));
  const moved = new Float32Array(mesh.positions.length / 3);
  const normals = new Float32Array(mesh.positions.length);
  const largest = shifts.length ? 2 * shifts[0].reduce((most, shift) => Math.max(most, Math.abs(shift)), 0) : 1;
  const scale = { palette: "diverging", low: -largest, high: largest, label: "Moved outwards", unit: "mm" };
  const sliders = modes.map(() => TG.el("input", { type: "range", min: -3, max: 3, step: 0.1, value: 0, oninput: update }));
  const readouts = modes.map(() => TG.el("output", { style: "display:inline-block;width:4.2em" }));

  function update() {
    const offsets = new Float32Array(mesh.positions.length);
    sliders.forEach((slider, mode) => {
      readouts[mode].textContent = `${slider.valueAsNumber.toFixed(1)} SD`;
      shifts[mode].forEach((shift, i) => (offsets[i] += slider.valueAsNumber * shift));
    });
    const moves = readouts.flatMap((readout, mode) => (sliders[mode].valueAsNumber ? [`mode ${mode + 1} at ${readout.textContent}`] : []));
    view.caption = `The mean shape${moves.length ? `, with ${moves.join(" and ")}` : ""}`;
    moved.fill(0);
    offsets.forEach((offset, i) => (moved[Math.floor(i / 3)] += offset * normals[i]));
    view.setPositions(0, mesh.positions.map((position, i) => position + offsets[i]));
    view.setScale(scale);
  }
  function reset() {
    for (const slider of sliders) slider.value = 0;
    update();
  }

  view.show({ meshes: [{ mesh, values: moved }], scale, eye, up });
  if (view.works) {
    normals.set(view.objects[0].geometry.attributes.normal.array);
    const label = ({ share }, mode) =>
      TG.el("label", {}, `Mode ${mode + 1} (${(100 * share).toFixed(1)}%) `, sliders[mode], " ", readouts[mode]);
    controls.append(...modes.map(label), TG.el("button", { onclick: reset }, "Mean shape"));
  }
  update();
  return view;
};
