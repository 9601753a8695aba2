/* global TG */
"use strict";

// {frames, caption}: PNGs in base64 that make one turn, under a slider or a drag.
TG.widgets.turntable = (element, { frames, caption }) => {
  const picture = element.querySelector("img");
  const slider = TG.el("input", { type: "range", min: 0, max: frames.length - 1, value: 0, "aria-label": "Turn", oninput: show });
  let grip = null;

  function show() {
    picture.src = `data:image/png;base64,${frames[slider.valueAsNumber]}`;
  }
  picture.draggable = false;
  picture.addEventListener("pointerdown", (event) => (grip = { x: event.clientX, frame: slider.valueAsNumber }));
  picture.addEventListener("pointermove", (event) => {
    if (!event.buttons || !grip) return;
    const turned = Math.round(((grip.x - event.clientX) * frames.length) / picture.clientWidth);
    slider.value = (((grip.frame + turned) % frames.length) + frames.length) % frames.length;
    show();
  });
  element.append(TG.el("div", {}, slider), TG.el("figcaption", {}, caption));
};
