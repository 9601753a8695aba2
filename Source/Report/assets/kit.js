/* exported TG */
"use strict";

// What every widget shares. Text only ever enters the page as text nodes.
var TG = {
  widgets: {},
  palettes: {}, // diverging, sequential, categories: lists of "#rrggbb"
  missingColour: "#9a9a9a",

  // An element: TG.el("p", {class: "x", onclick: f}, "text", child). "svg:rect" makes SVG.
  el(tag, attributes, ...children) {
    const element = tag.startsWith("svg:")
      ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
      : document.createElement(tag);
    for (const [name, value] of Object.entries(attributes || {})) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else element.setAttribute(name, value);
    }
    element.append(...children);
    return element;
  },

  format(value, digits = 3) {
    return Number.isFinite(value) ? String(Number(value.toPrecision(digits))) : "–";
  },

  bytes(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return bytes.buffer;
  },

  // The reverse of tg__pack_floats.
  unpack({ low, step, data }) {
    return Float32Array.from(new Uint16Array(TG.bytes(data)), (n) => (n === 65535 ? NaN : low + n * step));
  },

  // The reverse of tg__pack_mesh: {positions, indices}.
  unpackMesh(packed) {
    const axes = packed.axes.map(TG.unpack);
    const positions = new Float32Array(3 * axes[0].length).map((_, i) => axes[i % 3][Math.floor(i / 3)]);
    const Indices = packed.index_bytes === 2 ? Uint16Array : Uint32Array;
    return { positions, indices: new Indices(TG.bytes(packed.triangles)) };
  },

  category(index) {
    return TG.palettes.categories[index % TG.palettes.categories.length];
  },

  rgb(colour) {
    return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16) / 255);
  },

  // For {palette, low, high}: a function from a value to [r, g, b], each from 0 to 1. A diverging
  // palette keeps its middle for zero, whatever the range.
  colourScale({ palette, low, high }) {
    const stops = TG.palettes[palette].map(TG.rgb);
    const missing = TG.rgb(TG.missingColour);
    const reach = Math.max(Math.abs(low), Math.abs(high));
    const [from, to] = palette === "diverging" ? [-reach, reach] : [low, high];
    return (value) => {
      if (!Number.isFinite(value)) return missing;
      if (palette === "categories") return stops[Math.abs(Math.round(value)) % stops.length];
      const at = ((Math.min(Math.max(value, low), high) - from) / (to - from) || 0) * (stops.length - 1);
      const below = Math.min(Math.floor(at), stops.length - 2);
      return stops[below].map((part, i) => part + (stops[below + 1][i] - part) * (at - below));
    };
  },

  // Hands the user a Blob, or text, as a file.
  save(contents, name) {
    const href = URL.createObjectURL(contents instanceof Blob ? contents : new Blob([contents]));
    TG.el("a", { href, download: name.replace(/[\\/:*?"<>|]+/g, " ").trim() }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  },

  // A row of swatches from [name, colour] pairs.
  key(entries) {
    const swatch = ([name, colour]) => TG.el("span", {}, TG.el("i", { style: `background:${colour}` }), name);
    return TG.el("div", { class: "key" }, ...entries.map(swatch));
  },

  // A labelled drop-down that calls onChange(index).
  choice(label, names, onChange) {
    const options = names.map((name) => TG.el("option", {}, name));
    const select = TG.el("select", { onchange: () => onChange(select.selectedIndex) }, ...options);
    return TG.el("label", {}, `${label} `, select);
  },

  fileName(title, extension) {
    return `${title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 80) || "report"}.${extension}`;
  },

  // To a file beside the page, whatever its name holds.
  link(path) {
    return `./${path.split("/").map(encodeURIComponent).join("/")}`;
  },

  start(palettes) {
    TG.palettes = palettes;
    for (const element of document.querySelectorAll(".table"))
      TG.table(element, (element.closest("section").querySelector("h2") || document.querySelector("h1")).textContent);
    for (const element of document.querySelectorAll(".widget")) {
      const data = JSON.parse(element.querySelector("script").textContent);
      element.widget = TG.widgets[element.dataset.kind](element, data);
    }
    // Every printed page names the report.
    const name = [...document.title.slice(0, 90)].map((letter) => `\\${letter.codePointAt(0).toString(16)} `).join("");
    document.head.append(TG.el("style", {}, `@page { @bottom-left { content: "${name}"; } }`));
    document.body.dataset.ready = "yes";
  },
};
