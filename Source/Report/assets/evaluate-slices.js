/* global TG */
"use strict";

// The three figures of a close-up {centre, reach, slices}, each with both outlines, a crosshair, a scale
// bar and directions. An anatomical frame has its letters.
TG.slices = ({ centre, reach, slices }, anatomical) => {
  const [side, half] = [240, 120];
  const direction = (axis, sign) => (anatomical ? ["RL", "AP", "IS"][axis][+(sign > 0)] : `${sign > 0 ? "+" : "−"}${"xyz"[axis]}`);

  const greyImage = (base64) => {
    const greys = new Uint8Array(TG.bytes(base64));
    const pixels = Math.sqrt(greys.length);
    const canvas = TG.el("canvas", { width: pixels, height: pixels });
    const colours = Uint8ClampedArray.from({ length: 4 * greys.length }, (_, i) => (i % 4 === 3 ? 255 : greys[i >> 2]));
    canvas.getContext("2d").putImageData(new ImageData(colours, pixels), 0, 0);
    return TG.el("svg:image", { href: canvas.toDataURL(), width: side, height: side });
  };
  const outline = (packed, stroke, width) => {
    const d = Array.from(TG.unpack(packed), (value, i) => `${"M L "[i % 4]}${(half * (i % 2 ? 1 - value : 1 + value)).toFixed(1)}`).join("");
    return TG.el("svg:path", { d, stroke, "stroke-width": width, "stroke-linecap": "round", fill: "none", class: "outline" });
  };
  const label = (x, y, anchor, text) => TG.el("svg:text", { x, y, "text-anchor": anchor }, text);
  const power = 10 ** Math.floor(Math.log10(reach * 0.7));
  const bar = power * [5, 2, 1].find((factor) => factor * power <= reach * 0.7);

  return [2, 1, 0].map((axis) => {
    const { greys, reference, measured } = slices[axis];
    const [right, up] = [axis === 0 ? 1 : 0, axis === 2 ? 1 : 2];
    const where = `${"xyz"[axis]} = ${centre[axis].toFixed(2)} mm`;
    return TG.el("figure", {},
      TG.el("svg:svg", { viewBox: `0 0 ${side} ${side}`, role: "img", "aria-label": `Slice at ${where}` },
        greys ? greyImage(greys) : TG.el("svg:rect", { width: side, height: side, fill: "#222" }),
        outline(reference, TG.slices.colours.reference, 2.4),
        outline(measured, TG.slices.colours.measured, 1.1),
        TG.el("svg:path", { class: "crosshair", d: `M${half},18V${half - 9}m0,18V${side - 18}M24,${half}H${half - 9}m18,0H${side - 24}`, stroke: "#4fc3f7", "stroke-width": 0.8 }),
        TG.el("svg:path", { class: "scale-bar", d: `M8,${side - 8}h${(half * bar) / reach}`, stroke: "#4fc3f7", "stroke-width": 3 }),
        label(8, side - 14, "start", `${TG.format(bar)} mm`),
        label(side - 3, half + 4, "end", direction(right, 1)), label(3, half + 4, "start", direction(right, -1)),
        label(half, 13, "middle", direction(up, 1)), label(half, side - 5, "middle", direction(up, -1))),
      TG.el("figcaption", {}, where));
  });
};
TG.slices.colours = { reference: "#e83fb0", measured: "#ffe42a" };
