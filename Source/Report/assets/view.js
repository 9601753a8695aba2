/* global TG, THREE */
"use strict";

// A rotatable view of one scene: {meshes: [{mesh, values, colour, opacity, name}], scale, points}.
// `mesh` and `values` are packed, or as TG.unpackMesh and TG.unpack return them. `points` is a list
// of {position, name, colour}. Without WebGL `works` is false, the element's still picture stays,
// and the methods only keep the legend current.
TG.View = class {
  constructor(element, aspect = 2.1) {
    this.readout = TG.el("div", { class: "readout" });
    this.legend = TG.el("div", { class: "legend" });
    this.stage = TG.el("div", { class: "stage" }, this.readout);
    this.objects = []; // a THREE.Mesh for each of the scene's meshes
    this.onPick = null; // called on a click with what pick() returns
    const still = element.querySelector(":scope > img");
    element.append(this.stage, this.legend);

    const canvas = TG.el("canvas");
    const context = canvas.getContext("webgl", { antialias: true, preserveDrawingBuffer: true });
    this.works = Boolean(context);
    if (!this.works) {
      this.stage.append(still || TG.el("p", {}, "This view needs WebGL."));
      return;
    }
    if (still) still.remove();
    this.stage.append(canvas);
    this.renderer = new THREE.WebGLRenderer({ canvas, context });
    this.renderer.setPixelRatio(window.devicePixelRatio);
    this.renderer.setSize(canvas.clientWidth || 800, (canvas.clientWidth || 800) / aspect, false);
    this.renderer.setClearColor(0xffffff);
    this.camera = new THREE.PerspectiveCamera(25, aspect);
    const lamp = new THREE.DirectionalLight(0xffffff, 0.55);
    lamp.position.set(0.35, 0.5, 1);
    this.camera.add(lamp, lamp.target);
    this.content = new THREE.Group();
    this.world = new THREE.Scene().add(this.camera, this.content, new THREE.AmbientLight(0xffffff, 0.5));
    this.listen(canvas);
  }

  listen(canvas) {
    this.controls = new THREE.TrackballControls(this.camera, canvas);
    Object.assign(this.controls, { staticMoving: true, rotateSpeed: 4, zoomSpeed: 3, panSpeed: 0.3, keys: [] });
    this.controls.addEventListener("change", () => this.render());
    const follow = () => {
      this.controls.update();
      requestAnimationFrame(follow);
    };
    follow();
    let pressed = null;
    canvas.addEventListener("pointerenter", () => this.controls.handleResize());
    canvas.addEventListener("pointerdown", (event) => (pressed = event));
    canvas.addEventListener("pointerleave", () => (this.readout.textContent = ""));
    canvas.addEventListener("pointermove", (event) => {
      if (!event.buttons) this.readout.textContent = this.describe(this.pick(event));
    });
    canvas.addEventListener("click", (event) => {
      const dragged = pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > 4;
      if (this.onPick && !dragged) this.onPick(this.pick(event));
    });
  }

  // What lies under the pointer: {mesh, triangle, vertex, value, point}, or null.
  pick(event) {
    const box = this.renderer.domElement.getBoundingClientRect();
    const ray = new THREE.Raycaster();
    ray.setFromCamera({
      x: (2 * (event.clientX - box.left)) / box.width - 1,
      y: 1 - (2 * (event.clientY - box.top)) / box.height,
    }, this.camera);
    const hits = ray.intersectObjects(this.objects);
    const hit = hits.find((each) => !each.object.material.transparent) || hits[0];
    if (!hit) return null;
    const { geometry, userData } = hit.object;
    const away = (vertex) => new THREE.Vector3().fromBufferAttribute(geometry.attributes.position, vertex).distanceTo(hit.point);
    const [vertex] = [hit.face.a, hit.face.b, hit.face.c].sort((a, b) => away(a) - away(b));
    const value = userData.values ? userData.values[vertex] : undefined;
    return { mesh: this.objects.indexOf(hit.object), triangle: hit.faceIndex, vertex, value, point: hit.point.toArray() };
  }

  describe(hit) {
    if (!hit) return "";
    if (hit.value === undefined || !this.scale) return this.scene.meshes[hit.mesh].name || "";
    const value = Number.isFinite(hit.value) ? `${TG.format(hit.value)} ${this.scale.unit || ""}` : "not measured";
    return `${value} at ${hit.point.map((mm) => mm.toFixed(1)).join(", ")}`;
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
      for (const { position, colour } of scene.points || []) {
        const ball = new THREE.SphereBufferGeometry(this.radius / 70, 12, 8).translate(...position);
        this.content.add(new THREE.Mesh(ball, new THREE.MeshLambertMaterial({ color: colour || "#1b2430" })));
      }
    }
    this.setScale(scene.scale);
  }

  addMesh({ mesh, values, colour = "#d8d2c4", opacity = 1 }) {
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
    object.userData.values = values && values.data ? TG.unpack(values) : values;
    this.content.add(object);
    return object;
  }

  // Looks from the front (-y in LPS) with the head up, unless the scene gives `eye`, `up` and `zoom`.
  fit() {
    const solid = this.objects.filter((object) => !object.material.transparent);
    const box = new THREE.Box3();
    for (const object of solid.length && this.scene.fit_solid ? solid : this.objects) box.expandByObject(object);
    const { center, radius } = box.getBoundingSphere(new THREE.Sphere());
    this.radius = radius || 1;
    const eye = new THREE.Vector3(...(this.scene.eye || [0.3, -1, 0.25])).setLength((3.7 * this.radius) / (this.scene.zoom || 1));
    this.camera.position.copy(center).add(eye);
    this.camera.up.set(...(this.scene.up || [0, 0, 1]));
    Object.assign(this.camera, { near: this.radius / 20, far: this.radius * 100 });
    this.camera.updateProjectionMatrix();
    this.controls.target.copy(center);
    this.controls.update();
    this.render();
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
    this.legend.textContent = "";
    const named = [...this.scene.meshes, ...(this.scene.points || [])].filter((entry) => entry.name && entry.colour);
    const swatches = new Map(named.map((entry) => [entry.name, entry.colour]));
    if (scale && scale.missing) swatches.set(scale.missing, TG.missingColour);
    if (scale && scale.palette !== "categories") {
      const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => TG.format(scale.low * (1 - share) + scale.high * share));
      this.legend.append(
        TG.el("div", { class: "bar", style: `background:linear-gradient(to right,${TG.palettes[scale.palette]})` }),
        TG.el("div", { class: "ticks" }, ...ticks.map((tick) => TG.el("span", {}, tick))),
        `${scale.label || ""}${scale.unit ? ` (${scale.unit})` : ""}`);
    }
    this.legend.append(TG.key([...swatches]));
    const colourOf = scale && TG.colourScale(scale);
    for (const { geometry, userData } of this.objects) {
      if (!userData.values || !colourOf) continue;
      userData.values.forEach((value, vertex) => geometry.attributes.color.setXYZ(vertex, ...colourOf(value)));
      geometry.attributes.color.needsUpdate = true;
    }
    this.render();
  }

  render() {
    if (this.works) this.renderer.render(this.world, this.camera);
  }
};

// {scenes}: a view with a switch between them and an adjustable colour range. A mesh entry whose
// `mesh` is [scene, entry] shares that entry's mesh.
TG.widgets.view = (element, { scenes }) => {
  for (const entry of scenes.flatMap((scene) => scene.meshes))
    if (Array.isArray(entry.mesh)) entry.mesh = scenes[entry.mesh[0]].meshes[entry.mesh[1]].mesh;
  const controls = element.appendChild(TG.el("div", { class: "controls" }));
  const still = element.querySelector(":scope > img");
  const view = new TG.View(element);
  const field = (name) => TG.el("input", { type: "number", step: "any", name, oninput: () => applyRange(name) });
  const [low, high] = [field("low"), field("high")];
  const range = TG.el("label", {}, "Colour range ", low, " to ", high);

  function applyRange(edited) {
    if (edited === "high" && view.scale.palette === "diverging") low.value = -high.valueAsNumber;
    if (low.valueAsNumber < high.valueAsNumber)
      view.setScale({ ...view.scale, low: low.valueAsNumber, high: high.valueAsNumber });
  }
  function choose(index) {
    const { scale, refit } = scenes[index];
    view.show(scenes[index], refit || !view.scene);
    range.hidden = !scale || scale.palette === "categories";
    [low.value, high.value] = scale ? [scale.low, scale.high].map((end) => Number(TG.format(end)) || 0) : [0, 0];
  }

  choose(0);
  if (view.works && still) {
    // Paper cannot be turned, so it gets the still picture, which shows both sides.
    view.stage.classList.add("prints-still");
    view.stage.append(still);
    window.addEventListener("beforeprint", () => {
      choose(0);
      for (const select of controls.querySelectorAll("select")) select.selectedIndex = 0;
    });
  }
  if (view.works) {
    if (scenes.length > 1) controls.append(TG.choice("Show", scenes.map((scene) => scene.name), choose));
    controls.append(range, TG.el("button", { onclick: () => view.fit() }, "Reset view"),
      TG.el("small", {}, "Drag to turn, scroll to zoom, right-drag to move."));
  }
  return view;
};
