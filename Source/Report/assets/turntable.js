/* global TG */
"use strict";

// {frames, caption}: PNGs in base64 that make one turn, under a slider or a drag.
TG.widgets.turntable = (element, { frames, caption }) => {
  const picture = element.querySelector("img");
  const slider = TG.el("input", { type: "range", min: 0, max: frames.length - 1, value: 0, "aria-label": "Turn", oninput: show });
  const words = TG.el("figcaption");
  let grip = null;

  function show() {
    picture.src = `data:image/png;base64,${frames[slider.valueAsNumber]}`;
    picture.alt = words.textContent = `${caption}, turned ${Math.round((360 * slider.valueAsNumber) / frames.length)}°`;
  }
  function reset() {
    slider.value = 0;
    show();
  }
  function save() {
    TG.save(new Blob([TG.bytes(frames[slider.valueAsNumber])], { type: "image/png" }), TG.fileName(words.textContent, "png"));
  }
  picture.draggable = false;
  picture.addEventListener("pointerdown", (event) => (grip = { x: event.clientX, frame: slider.valueAsNumber }));
  picture.addEventListener("pointermove", (event) => {
    if (!event.buttons || !grip) return;
    const turned = Math.round(((grip.x - event.clientX) * frames.length) / picture.clientWidth);
    slider.value = (((grip.frame + turned) % frames.length) + frames.length) % frames.length;
    show();
  });
  element.append(words, TG.el("div", { class: "controls" }, slider,
    TG.el("button", { onclick: reset }, "Reset"), TG.el("button", { name: "png", onclick: save }, "Save PNG")));
  show();
};
