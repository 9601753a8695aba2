/* global TG */
"use strict";

// {stacks, thickest_mm, has_region}: three stacks of slices to page through. Report/analysis.h says
// what a picture's channels hold.
TG.widgets.slices = (element, { stacks, thickest_mm, has_region }) => {
  const [MATERIAL, PORE, INCLUSION, BEYOND_REGION] = [1, 2, 4, 8];
  const outlines = [[PORE, "Pore", "#ff5c2e"], [INCLUSION, "Inclusion", "#56b4e9"], [MATERIAL, "Material", "#ffe42a"]];
  const overlays = ["Outlines", "Thickness", "Nothing"];
  const colourOf = TG.colourScale({ palette: "sequential", low: 0, high: 255 });
  const thicknessColours = Array.from({ length: 256 }, (_, value) => colourOf(value).map((part) => 255 * part));
  const SIDE = 720;
  let overlay = 0;

  // The letter of the LPS axis that a direction lies nearest to.
  function letter(direction) {
    const axis = direction.reduce((best, part, i) => (Math.abs(part) > Math.abs(direction[best]) ? i : best), 0);
    return (direction[axis] > 0 ? "LPS" : "RAI")[axis];
  }

  function paint(canvas, stack, picture) {
    const { width, height } = picture;
    const small = TG.el("canvas", { width, height });
    const source = small.getContext("2d", { willReadFrequently: true });
    source.drawImage(picture, 0, 0);
    const image = source.getImageData(0, 0, width, height);
    const flags = image.data.filter((_, i) => i % 4 === 1);
    for (let i = 0; i < flags.length; i++) {
      const [grey, thickness] = [image.data[4 * i], image.data[4 * i + 2]];
      const colour = overlay === 1 && thickness ? thicknessColours[thickness] : [grey, grey, grey];
      const isDimmed = overlay !== 2 && flags[i] & BEYOND_REGION;
      image.data.set(isDimmed ? colour.map((part, n) => part / 2 + (n === 2 ? 70 : 20)) : colour, 4 * i);
    }
    source.putImageData(image, 0, 0);
    const pen = canvas.getContext("2d");
    pen.imageSmoothingEnabled = false;
    pen.drawImage(small, 0, 0, canvas.width, canvas.height);
    pen.lineWidth = 1.5;
    const [across, down] = [canvas.width / width, canvas.height / height];
    for (const [flag, , colour] of overlay === 0 ? [...outlines].reverse() : []) {
      pen.beginPath();
      flags.forEach((own, i) => {
        const [x, y] = [i % width, Math.floor(i / width)];
        const edge = (dx, dy) => {
          pen.moveTo(x * across, y * down);
          pen.lineTo((x + dx) * across, (y + dy) * down);
        };
        if (x > 0 && (own ^ flags[i - 1]) & flag) edge(0, 1);
        if (y > 0 && (own ^ flags[i - width]) & flag) edge(1, 0);
      });
      pen.strokeStyle = colour;
      pen.stroke();
    }
    const barMm = TG.ticks(0, stack.width_mm, 8)[1];
    Object.assign(pen, { fillStyle: "#fff", font: "24px sans-serif", shadowColor: "#000", shadowBlur: 4 });
    pen.fillRect(12, canvas.height - 16, (canvas.width * barMm) / stack.width_mm, 5);
    pen.fillText(`${TG.format(barMm)} mm`, 12, canvas.height - 24);
    pen.fillText(letter(stack.up), canvas.width / 2 - 8, 26);
    pen.fillText(letter(stack.right), canvas.width - 26, canvas.height / 2 + 8);
    pen.shadowBlur = 0;
  }

  function addStack(stack, n) {
    const scale = SIDE / Math.max(stack.width_mm, stack.height_mm);
    const [width, height] = [stack.width_mm, stack.height_mm].map((mm) => Math.max(Math.round(mm * scale), 1));
    const name = `Slices across the ${["third", "second", "first"][n]} axis`;
    const canvas = TG.el("canvas", { width, height, role: "img", "aria-label": name });
    const caption = TG.el("figcaption");
    const last = stack.pictures.length - 1;
    const slider = TG.el("input", { type: "range", min: 0, max: last, value: last >> 1, "aria-label": name, oninput: show });
    const picture = new Image();
    picture.onload = () => {
      paint(canvas, stack, picture);
      caption.textContent = `Slice ${stack.indices[slider.valueAsNumber] + 1} of ${stack.slices}`;
    };
    function show() {
      picture.src = `data:image/png;base64,${stack.pictures[slider.valueAsNumber]}`;
    }
    row.append(TG.el("figure", {}, TG.el("div", {}, canvas), slider, caption));
    show();
    return show;
  }

  function showKey() {
    const entries = overlay === 0 ? outlines.map(([, name, colour]) => [name, colour]) : [];
    if (has_region && overlay !== 2) entries.push(["Beyond the region", "#3c3c6e"]);
    legend.textContent = "";
    if (overlay === 1)
      legend.append(
        TG.el("div", { class: "bar", style: `background:linear-gradient(to right,${TG.palettes.sequential})` }),
        TG.el("div", { class: "ticks" }, ...[0, 0.5, 1].map((share) => TG.el("span", {}, TG.format(share * thickest_mm)))),
        "Local thickness (mm)");
    legend.append(TG.key(entries));
  }

  element.querySelector(":scope > img")?.remove();
  const row = TG.el("div", { class: "stacks" });
  const legend = TG.el("div", { class: "legend" });
  const redraws = stacks.map(addStack);
  const choice = TG.choice("Overlay", overlays, (index) => {
    overlay = index;
    showKey();
    for (const redraw of redraws) redraw();
  });
  showKey();
  element.append(TG.el("div", { class: "controls" }, choice), row, legend);
};
