/* global TG, THREE */
"use strict";

// What explains a scene's colours: {stops, ticks, label} of its bar, if it has one, and swatches.
TG.legendOf = (scale, entries = []) => {
  const swatches = new Map(entries.filter((entry) => entry.name && entry.colour).map((entry) => [entry.name, entry.colour]));
  if (scale && scale.missing) swatches.set(scale.missing, TG.missingColour);
  if (!scale || scale.palette === "categories") return { swatches: [...swatches] };
  const steps = (count) => Array.from({ length: count + 1 }, (_, i) => (scale.low * (count - i) + scale.high * i) / count);
  return {
    swatches: [...swatches],
    stops: steps(40).map(TG.colourScale(scale)).map((rgb) => `rgb(${rgb.map((part) => Math.round(255 * part))})`),
    ticks: steps(4).map((tick) => TG.format(tick)),
    label: `${scale.label || ""}${scale.unit ? ` (${scale.unit})` : ""}`,
  };
};

TG.legendElements = ({ stops, ticks, label, swatches }) => [
  ...(stops ? [
    TG.el("div", { class: "bar", style: `background:linear-gradient(to right,${stops})` }),
    TG.el("div", { class: "ticks" }, ...ticks.map((tick) => TG.el("span", {}, tick))),
    label] : []),
  TG.key(swatches)];

// {scale}: the element's still picture, with its colour bar.
TG.widgets.still = (element, { scale }) =>
  element.append(TG.el("div", { class: "legend" }, ...TG.legendElements(TG.legendOf(scale))));

// A rotatable view of one scene: {meshes: [{mesh, values, colour, opacity, name, behind}], scale, points}.
// `mesh` and `values` are packed, or as TG.unpackMesh and TG.unpack return them. A mesh that is
// `behind` never covers another. `points` is a list of {position, name, colour, label}, and `key` one of
// further {name, colour} for the legend. Without WebGL `works`
// is false, the element's still picture stays, and the methods only keep the legend current.
TG.View = class {
  constructor(element, aspect = 2.1) {
    this.readout = TG.el("div", { class: "readout", "aria-live": "polite" });
    this.legend = TG.el("div", { class: "legend" });
    this.stage = TG.el("div", { class: "stage" }, this.readout);
    this.captionElement = TG.el("p", { class: "view-caption" });
    this.objects = []; // a THREE.Mesh for each of the scene's meshes
    this.markers = [];
    this.aspect = aspect;
    this.onPick = null; // called on a click, a tap or Enter with what pick() returns
    this.onReset = null;
    const still = element.querySelector(":scope > img");
    element.append(this.stage, this.captionElement, this.legend);

    const canvas = TG.el("canvas", {
      tabindex: 0, role: "application",
      "aria-label": "3D view. Arrow keys turn it, with Shift they move it, plus and minus zoom, and Home resets it.",
    });
    const context = canvas.getContext("webgl", { antialias: true, preserveDrawingBuffer: true });
    this.works = Boolean(context);
    if (!this.works) {
      this.stage.append(still || TG.el("p", {}, "This view needs WebGL."));
      return;
    }
    if (still) still.remove();
    this.canvas = canvas;
    this.stage.append(canvas, TG.el("div", { class: "aim" }, "+"));
    this.tools = element.appendChild(TG.el("div", { class: "controls view-tools" },
      TG.el("button", { class: "reset", onclick: () => this.reset() }, "Reset view"),
      TG.el("button", { class: "save-png", onclick: () => this.savePng() }, "Save PNG"),
      TG.el("small", {}, "Click or tap the view to choose it. Then drag or use the arrow keys to turn, and scroll, pinch or press + and − to zoom.")));
    this.renderer = new THREE.WebGLRenderer({ canvas, context });
    this.renderer.setClearColor(0xffffff);
    this.camera = new THREE.PerspectiveCamera(25, aspect);
    const lamp = new THREE.DirectionalLight(0xffffff, 0.45);
    lamp.position.set(0.25, 0.3, 1);
    this.camera.add(lamp, lamp.target);
    this.content = new THREE.Group();
    this.world = new THREE.Scene().add(this.camera, this.content, new THREE.AmbientLight(0xffffff, 0.6));
    this.hollow = new THREE.Mesh(new THREE.SphereBufferGeometry(1, 24, 16), new THREE.MeshLambertMaterial({ side: THREE.BackSide }));
    this.hollow.visible = false;
    this.world.add(this.hollow);
    this.resize();
    this.steer();
    this.listen();
  }

  // What the view shows, for paper and for saved pictures.
  get caption() {
    return this.captionElement.textContent;
  }

  set caption(text) {
    this.captionElement.textContent = text;
  }

  // A narrow view is square.
  resize(sharpness = window.devicePixelRatio) {
    const width = this.canvas.clientWidth || 800;
    this.camera.aspect = window.innerWidth < 600 ? 1 : this.aspect;
    this.camera.updateProjectionMatrix();
    this.draw(width * sharpness);
  }

  draw(width) {
    this.renderer.setSize(Math.round(width), Math.round(width / this.camera.aspect), false);
    this.render();
  }

  // The wheel and fingers scroll the page until the view has the focus.
  steer() {
    const { canvas, stage } = this;
    for (const type of ["wheel", "touchstart", "touchmove", "touchend"])
      stage.addEventListener(type, (event) => document.activeElement !== canvas && event.stopPropagation(), true);
    this.controls = new THREE.TrackballControls(this.camera, canvas);
    Object.assign(this.controls, { staticMoving: true, rotateSpeed: 4, zoomSpeed: 3, panSpeed: 0.3, keys: [] });
    this.controls.addEventListener("change", () => this.render());
    const follow = () => {
      this.controls.update();
      requestAnimationFrame(follow);
    };
    follow();
    canvas.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.press(event)) return;
      event.preventDefault();
      stage.classList.add("by-keys");
      this.readout.textContent = this.describe(this.pick());
    });
  }

  // Whether the key means something here.
  press({ key, shiftKey }) {
    const { camera, controls: { target } } = this;
    const eye = camera.position.clone().sub(target);
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[key];
    const zoom = { "+": 0.8, "=": 0.8, "-": 1.25 }[key];
    if (way) {
      const across = new THREE.Vector3(...way, 0).applyQuaternion(camera.quaternion);
      const axis = eye.clone().cross(across).normalize();
      if (shiftKey) target.addScaledVector(across, eye.length() / 100);
      else for (const vector of [eye, camera.up]) vector.applyAxisAngle(axis, Math.PI / 18);
    }
    if (way || zoom) this.look(target, eye.multiplyScalar(zoom || 1));
    else if (key === "Home" || key === "0") this.reset();
    else if (key === "Escape") this.canvas.blur();
    else if (key === "Enter" && this.onPick) this.onPick(this.pick());
    else return false;
    return true;
  }

  listen() {
    const { canvas } = this;
    const choose = () => canvas.focus({ preventScroll: true });
    let pressed = null;
    canvas.addEventListener("pointerdown", (event) => {
      pressed = event;
      this.controls.handleResize();
      this.stage.classList.remove("by-keys");
      if (event.pointerType === "mouse") choose();
    });
    canvas.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && (this.readout.textContent = ""));
    canvas.addEventListener("pointermove", (event) => {
      if (!event.buttons) this.readout.textContent = this.describe(this.pick(event));
    });
    canvas.addEventListener("pointerup", (event) => {
      if (!pressed || event.button || Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > 5) return;
      const hit = this.pick(event);
      choose();
      this.readout.textContent = this.describe(hit);
      if (this.onPick) this.onPick(hit);
    });
    // Paper gets a sharper copy of the view on screen: browsers do not print a WebGL canvas reliably.
    const paper = TG.el("canvas", { class: "paper" });
    window.addEventListener("beforeprint", () => {
      this.draw(1800);
      Object.assign(paper, { width: canvas.width, height: canvas.height }).getContext("2d").drawImage(canvas, 0, 0);
      canvas.after(paper);
      this.resize();
    });
    window.addEventListener("afterprint", () => paper.remove());
    let width = canvas.clientWidth;
    new ResizeObserver(() => {
      if (!canvas.clientWidth || canvas.clientWidth === width) return;
      width = canvas.clientWidth;
      requestAnimationFrame(() => this.resize());
    }).observe(canvas);
  }

  // What a ray meets that is not cut away, nearest first.
  meet(ray) {
    const [cut] = this.renderer.clippingPlanes;
    return ray.intersectObjects(this.objects.filter((object) => object.visible))
      .filter((hit) => !cut || cut.distanceToPoint(hit.point) > 0);
  }

  // What lies under the pointer, or with no event in the middle: {mesh, triangle, vertex, value, point}, or null.
  pick(event) {
    const box = this.canvas.getBoundingClientRect();
    const ray = new THREE.Raycaster();
    ray.setFromCamera(event ? {
      x: (2 * (event.clientX - box.left)) / box.width - 1,
      y: 1 - (2 * (event.clientY - box.top)) / box.height,
    } : { x: 0, y: 0 }, this.camera);
    const hits = this.meet(ray);
    const hit = hits.find((each) => !each.object.userData.isFaint) || hits[0];
    if (!hit) return null;
    const { geometry, userData } = hit.object;
    const away = (vertex) => new THREE.Vector3().fromBufferAttribute(geometry.attributes.position, vertex).distanceTo(hit.point);
    const [vertex] = [hit.face.a, hit.face.b, hit.face.c].sort((a, b) => away(a) - away(b));
    const value = userData.values ? userData.values[vertex] : undefined;
    return { mesh: this.objects.indexOf(hit.object), triangle: hit.faceIndex, vertex, value, point: hit.point.toArray(), ray: ray.ray };
  }

  describe(hit) {
    if (!hit) return "";
    const isUnder = ({ position }) => hit.ray.distanceToPoint(new THREE.Vector3(...position)) < this.radius / 40;
    const away = ({ position }) => hit.ray.origin.distanceTo(new THREE.Vector3(...position));
    const [ball] = (this.scene.points || []).filter((point) => point.label && isUnder(point)).sort((a, b) => away(a) - away(b));
    if (ball) return `Point ${ball.label}`;
    if (hit.value === undefined || !this.scale) return this.scene.meshes[hit.mesh].name || "";
    const value = Number.isFinite(hit.value) ? `${TG.format(hit.value)} ${this.scale.unit || ""}` : "not measured";
    return `${value} at ${hit.point.map((mm) => (Math.round(10 * mm) / 10 + 0).toFixed(1)).join(", ")}`;
  }

  // The camera stays where it is from one scene to the next, unless `refit`.
  show(scene, refit = !this.scene) {
    this.scene = scene;
    if (this.works) {
      for (const object of [...this.content.children]) {
        object.geometry.dispose();
        object.material.dispose();
        this.content.remove(object);
      }
      this.objects = scene.meshes.map((entry) => this.addMesh(entry));
      if (refit) this.fit();
      else this.cutAway(this.renderer.clippingPlanes[0]);
      for (const { position, colour } of scene.points || []) {
        const ball = new THREE.SphereBufferGeometry(this.radius / 70, 12, 8).translate(...position);
        this.content.add(new THREE.Mesh(ball, new THREE.MeshLambertMaterial({ color: colour || "#1b2430" })));
      }
    }
    this.setScale(scene.scale);
  }

  addMesh({ mesh, values, colour = "#d8d2c4", opacity = 1, behind = false, hidden = false }) {
    const { positions, indices } = mesh.positions ? mesh : TG.unpackMesh(mesh);
    const geometry = new THREE.BufferGeometry();
    geometry.setAttribute("position", new THREE.BufferAttribute(positions.slice(), 3));
    geometry.setAttribute("color", new THREE.BufferAttribute(new Float32Array(positions.length), 3));
    geometry.setIndex(new THREE.BufferAttribute(indices, 1));
    geometry.computeVertexNormals();
    const object = new THREE.Mesh(geometry, new THREE.MeshLambertMaterial({
      color: values ? 0xffffff : colour,
      vertexColors: values ? THREE.VertexColors : THREE.NoColors,
      side: THREE.DoubleSide,
      transparent: opacity < 1,
      depthWrite: opacity === 1,
      opacity,
    }));
    if (behind) Object.assign(object, { renderOrder: -1, onAfterRender: (renderer) => renderer.clearDepth() });
    object.visible = !hidden;
    object.userData = { values: values && values.data ? TG.unpack(values) : values, isFaint: behind || opacity < 1 };
    this.content.add(object);
    return object;
  }

  // From `target` plus `eye`.
  look(target, eye) {
    this.camera.position.copy(target).add(eye);
    this.controls.target.copy(target);
    this.controls.update();
    this.render();
  }

  // Looks from the front (-y in LPS) with the head up, unless the scene gives `eye`, `up` and `zoom`.
  fit() {
    const solid = this.objects.filter((object) => !object.userData.isFaint);
    const box = new THREE.Box3();
    for (const object of solid.length && this.scene.fit_solid ? solid : this.objects) box.expandByObject(object);
    const { center, radius } = box.getBoundingSphere(new THREE.Sphere());
    this.radius = radius || 1;
    const distance = (this.camera.aspect > 1 ? 3.9 / (this.scene.zoom || 1) : 4.4) * this.radius;
    this.camera.up.set(...(this.scene.up || [0, 0, 1]));
    Object.assign(this.camera, { near: this.radius / 50, far: this.radius * 100 });
    this.camera.updateProjectionMatrix();
    this.cutAway(null);
    this.look(center, new THREE.Vector3(...(this.scene.eye || [0.3, -1, 0.25])).setLength(distance));
  }

  reset() {
    if (!this.scene) return;
    if (this.onReset) this.onReset();
    this.fit();
  }

  // Leaves what lies on the side of a THREE.Plane that its normal points to; null leaves everything.
  // The inside of the surface then stands for the cut face.
  cutAway(plane) {
    this.renderer.clippingPlanes = plane ? [plane] : [];
    if (!plane) this.hollow.visible = false;
    for (const object of this.objects.filter((each) => !each.userData.isFaint)) {
      if (plane && !object.children.length)
        object.add(new THREE.Mesh(object.geometry, new THREE.MeshBasicMaterial({ color: "#4f6d68", side: THREE.BackSide })));
      if (!object.children.length) continue;
      object.children[0].visible = Boolean(plane);
      object.material.side = plane ? THREE.FrontSide : THREE.DoubleSide;
      object.material.needsUpdate = true;
    }
    this.render();
  }

  // Turns to {position, normal, size, within, hollow}, from near its normal. If the part hides it from there,
  // what lies in front is cut away; a `hollow` then shows as a ball of its size. Returns whether it was.
  turnTo({ position, normal, size = 0, within = false, hollow = false }) {
    if (!this.works) return false;
    this.readout.textContent = "";
    const target = new THREE.Vector3(...position);
    const out = new THREE.Vector3(...normal);
    if (!out.length()) out.copy(this.camera.position).sub(target).normalize();
    const home = new THREE.Vector3(...(this.scene.eye || [0.3, -1, 0.25])).normalize();
    const axes = [0, 1, 2].flatMap((axis) => [1, -1].map((sign) => new THREE.Vector3().setComponent(axis, sign)));
    const eyes = [out.clone().addScaledVector(home, 0.5), out.clone(), ...axes.map((axis) => out.clone().addScaledVector(axis, 0.9))]
      .map((eye) => eye.normalize()).filter((eye) => eye.dot(out) > 0.6);
    this.cutAway(null);
    const margin = this.radius / 40;
    const obstacle = (eye) => this.meet(new THREE.Raycaster(target, eye, margin)).find((hit) => !hit.object.userData.isFaint);
    const clear = within ? undefined : eyes.find((eye) => !obstacle(eye));
    const eye = clear || eyes[0];
    if (!clear) {
      // Halfway across a hollow; through a place in the material.
      const hit = within ? null : obstacle(eye);
      const through = target.clone().addScaledVector(eye, hit && hit.face.normal.dot(eye) < 0 ? hit.distance / 2 : 0);
      this.cutAway(new THREE.Plane().setFromNormalAndCoplanarPoint(eye.clone().negate(), through));
      this.hollow.visible = hollow;
      this.hollow.position.copy(target);
      this.hollow.scale.setScalar(size / 2 || 1);
    }
    const up = new THREE.Vector3(...(this.scene.up || [0, 0, 1]));
    this.camera.up.copy(Math.abs(up.dot(eye)) > 0.95 ? home.negate() : up);
    this.look(target, eye.multiplyScalar(Math.min(Math.max(6 * size, 2.8 * this.radius), 4 * this.radius)));
    return !clear;
  }

  // Buttons that follow places on the part: {position, normal, label, title, tone, chosen, stays, onChoose}.
  // One that faces away is hidden, unless it `stays`.
  setMarkers(markers) {
    if (!this.works) return;
    const focused = this.markers.find(({ button }) => button === document.activeElement);
    for (const { button } of this.markers) button.remove();
    this.markers = markers.map((marker) => ({
      ...marker,
      button: this.stage.appendChild(TG.el("button", {
        class: `marker ${marker.tone}${marker.chosen ? " chosen" : ""}`, title: marker.title, onclick: marker.onChoose,
      }, marker.label)),
    }));
    this.render();
    const again = focused && this.markers.find(({ position }) => position === focused.position);
    if (again) again.button.focus({ preventScroll: true });
  }

  // Markers that would cover each other are stacked.
  placeMarkers() {
    const taken = [];
    const step = 24 / (this.canvas.clientHeight || 400);
    for (const marker of this.markers) {
      const at = new THREE.Vector3(...marker.position);
      const facesAway = this.camera.position.clone().sub(at).dot(new THREE.Vector3(...marker.normal)) < 0;
      at.project(this.camera);
      marker.button.hidden = Math.max(...at.toArray().map(Math.abs)) > 1 || (facesAway && !marker.stays && !marker.chosen);
      marker.button.classList.toggle("behind", facesAway);
      if (marker.button.hidden) continue;
      const half = (10 + 3.5 * Math.min(marker.label.length, 20)) / (this.canvas.clientWidth || 800);
      const place = { x: (1 + at.x) / 2, y: (1 - at.y) / 2, half };
      const covers = (other) => Math.abs(other.x - place.x) < half + other.half && Math.abs(other.y - place.y) < 0.9 * step;
      for (let tries = 0; tries < 4 && !marker.chosen && taken.some(covers); tries++) place.y += step;
      if (!marker.chosen) taken.push(place);
      marker.place = place;
      Object.assign(marker.button.style, { left: `${100 * place.x}%`, top: `${100 * place.y}%` });
    }
  }

  // Moves the vertices of one mesh.
  setPositions(index, positions) {
    if (!this.works) return;
    const { geometry } = this.objects[index];
    geometry.attributes.position.copyArray(positions).needsUpdate = true;
    geometry.computeVertexNormals();
    geometry.computeBoundingSphere();
    this.render();
  }

  // Colours the values by {palette, low, high, label, unit}.
  setScale(scale) {
    this.scale = scale;
    this.explained = TG.legendOf(scale, [...this.scene.meshes.filter((entry) => !entry.hidden), ...(this.scene.points || []), ...(this.scene.key || [])]);
    this.legend.replaceChildren(...TG.legendElements(this.explained));
    const colourOf = scale && TG.colourScale(scale);
    for (const { geometry, userData } of this.objects) {
      if (!userData.values || !colourOf) continue;
      userData.values.forEach((value, vertex) => geometry.attributes.color.setXYZ(vertex, ...colourOf(value)));
      geometry.attributes.color.needsUpdate = true;
    }
    this.render();
  }

  render() {
    if (!this.works) return;
    this.renderer.render(this.world, this.camera);
    this.placeMarkers();
  }

  // A canvas with the view, its markers, its caption and its legend: 20 cm wide at 300 dpi.
  picture(width = 2400) {
    const { stops, ticks, label, swatches } = this.explained;
    const line = width / 50;
    const height = Math.round(width / this.camera.aspect);
    const rows = Math.ceil(swatches.length / 3);
    const sheet = TG.el("canvas", { width, height: height + line * ((this.caption ? 2 : 0.5) + (stops ? 3.5 : 0) + rows + 0.5) });
    const pen = sheet.getContext("2d");
    const box = (colour, ...place) => {
      pen.fillStyle = colour;
      pen.fillRect(...place);
    };
    const write = (text, x, y, textAlign = "center", fillStyle = "#1b2430", room = 0.96 * width) =>
      Object.assign(pen, { fillStyle, textAlign }).fillText(text, x, y, room);
    Object.assign(pen, { font: `${0.75 * line}px sans-serif`, textBaseline: "middle" });
    box("#fff", 0, 0, width, sheet.height);
    this.draw(width);
    pen.drawImage(this.canvas, 0, 0, width, height);
    for (const { button, place, label: text } of this.markers.filter((marker) => !marker.button.hidden)) {
      const wide = pen.measureText(text).width + line / 2;
      const [x, y] = [place.x * width, place.y * height - line];
      const colour = getComputedStyle(button).backgroundColor;
      box(colour, x - 2, y, 4, line);
      box(colour, x - wide / 2, y - line / 2, wide, line);
      write(text, x, y, "center", "#fff");
    }
    this.resize();
    let y = height + line / 2;
    if (this.caption) write(this.caption, width / 2, (y += 1.5 * line) - line);
    if (stops) {
      const ramp = pen.createLinearGradient(width / 4, 0, (3 * width) / 4, 0);
      stops.forEach((colour, i) => ramp.addColorStop(i / (stops.length - 1), colour));
      box(ramp, width / 4, y, width / 2, 0.7 * line);
      ticks.forEach((tick, i) => write(tick, width * (0.25 + (0.5 * i) / (ticks.length - 1)), y + 1.3 * line));
      write(label, width / 2, y + 2.4 * line);
      y += 3.5 * line;
    }
    swatches.forEach(([name, colour], i) => {
      const [x, middle] = [width * (0.125 + (i % 3) / 4 + Math.max(3 - swatches.length, 0) / 8), y + line * Math.floor(i / 3)];
      box(colour, x, middle - 0.3 * line, 0.6 * line, 0.6 * line);
      write(name, x + line, middle, "left", "#1b2430", width / 4 - 1.5 * line);
    });
    return sheet;
  }

  savePng() {
    if (this.scene) this.picture().toBlob((blob) => TG.save(blob, `${document.title} - ${(this.caption || "view").slice(0, 80)}.png`));
  }
};

// {scenes}: a view with a switch between them and an adjustable colour range, which scenes with one
// label share. A mesh entry whose `mesh` is [scene, entry] shares that entry's mesh. A scene's `markers` are
// {position, label, tone}. The view gains choose(index), and calls its onScene after that.
TG.widgets.view = (element, { scenes, opening = 0, aspect }) => {
  for (const entry of scenes.flatMap((scene) => scene.meshes))
    if (Array.isArray(entry.mesh)) entry.mesh = scenes[entry.mesh[0]].meshes[entry.mesh[1]].mesh;
  const controls = element.appendChild(TG.el("div", { class: "controls" }));
  const view = new TG.View(element, aspect);
  const field = (name, label) => TG.el("input", { type: "number", step: "any", name, "aria-label": label, oninput: () => applyRange(name) });
  const [low, high] = [field("low", "Lowest colour"), field("high", "Highest colour")];
  const range = TG.el("span", {}, "Colour range ", low, " to ", high);
  const problem = TG.el("span", { class: "problem", role: "alert" });
  const switches = TG.el("span");
  const menu = TG.choice("Show", scenes.map((scene) => scene.name), (index) => view.choose(index));
  const ranges = new Map(); // that the user set, by label
  let isSymmetric = true;

  function applyRange(edited) {
    if (edited === "low") isSymmetric = low.valueAsNumber === -high.valueAsNumber;
    else if (isSymmetric && view.scale.palette === "diverging" && high.valueAsNumber > 0) low.value = -high.valueAsNumber;
    const ends = { low: low.valueAsNumber, high: high.valueAsNumber };
    problem.textContent = ends.low < ends.high ? "" : "The range needs two numbers, the lower first. The last good one still applies.";
    if (problem.textContent) return;
    ranges.set(view.scale.label, ends);
    view.setScale({ ...view.scale, ...ends });
  }
  const switchFor = (entry) => {
    const box = TG.el("input", { type: "checkbox", onchange: () => {
      entry.hidden = !box.checked;
      view.show(view.scene, false);
      view.setScale(scaleOf(view.scene));
    } });
    box.checked = !entry.hidden;
    return TG.el("label", {}, box, ` ${entry.name}`);
  };
  const scaleOf = ({ scale }) => scale && { ...scale, ...ranges.get(scale.label) };
  view.choose = (index) => {
    const scene = scenes[index];
    const scale = scaleOf(scene);
    view.show(scene, scene.refit || !view.scene);
    if (scale && ranges.has(scale.label)) view.setScale(scale);
    view.caption = scene.name || "";
    const named = (marker) => ({ normal: [0, 0, 0], title: marker.label, onChoose: () => (view.readout.textContent = marker.label), ...marker });
    if (scene.markers) view.setMarkers(scene.markers.map(named));
    menu.querySelector("select").selectedIndex = index;
    switches.replaceChildren(...scene.meshes.filter((entry) => entry.behind).map(switchFor));
    problem.textContent = "";
    range.hidden = !scale || scale.palette === "categories";
    [low.value, high.value] = scale ? [scale.low, scale.high].map((end) => Number(TG.format(end)) || 0) : [0, 0];
    isSymmetric = low.valueAsNumber === -high.valueAsNumber;
    if (view.onScene) view.onScene();
  };

  view.choose(opening);
  if (view.works) controls.append(...(scenes.length > 1 ? [menu] : []), range, switches, problem);
  return view;
};
