/* global TG, THREE */
"use strict";

// NaN is skipped, and Infinity counts.
TG.median = (values) => {
  const sorted = Float64Array.from(values.filter((value) => !Number.isNaN(value))).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};

// 1 if a two-sided sign test at 5% shows the values to lie above zero, -1 below, else 0.
TG.shownSign = (values) => {
  const [above, below] = [1, -1].map((sign) => values.filter((value) => sign * value > 1e-4).length);
  let [term, tail] = [-(above + below) * Math.LN2, 0];
  for (let k = 0; k <= Math.min(above, below); k++) {
    tail += Math.exp(term);
    term += Math.log((above + below - k) / (k + 1));
  }
  return 2 * tail < 0.05 ? Math.sign(above - below) : 0;
};

// One organ's regions, and who is best in them over the cases that are left in.
TG.Regions = class {
  constructor(data, state) {
    Object.assign(this, data, { state, mesh: TG.unpackMesh(data.mesh), errors: new Float32Array(TG.bytes(data.errors)) });
  }

  // [mean distance, signed mean]: [Infinity, NaN] for a failure, and NaN where there was no organ.
  error(index, algorithm, region) {
    const { cases, algorithms } = this.state;
    const at = 2 * ((region * cases.length + index) * algorithms.length + algorithm);
    return [this.errors[at], this.errors[at + 1]];
  }

  // For each algorithm: {size, signed, failures, tendency, best}, by the rules of Statistics/paired.c.
  standings(region) {
    const { cases, algorithms, excluded } = this.state;
    const kept = [...cases.keys()].filter((index) => !excluded.has(index));
    const rows = algorithms.map((_, algorithm) => {
      const [sizes, signs] = [0, 1].map((part) => kept.map((index) => this.error(index, algorithm, region)[part]));
      const [size, signed, sign] = [TG.median(sizes), TG.median(signs), TG.shownSign(signs)];
      const tendency = sign * signed > Math.max(0.25 * size, this.tolerance) ? (sign > 0 ? "over" : "under") : "neither";
      return { sizes, size, signed, tendency, failures: sizes.filter((each) => each === Infinity).length };
    });
    const leader = rows.reduce((best, row) => (row.size < best.size ? row : best));
    const usable = rows.filter((row) => Number.isFinite(row.size));
    const beyond = usable.filter((row) => row.size > leader.size + this.tolerance);
    const worse = beyond.filter((row) => TG.shownSign(row.sizes.map((size, i) => size - leader.sizes[i])) > 0);
    const decided = worse.length > 0 || beyond.length === 0;
    return rows.map((row) => ({ ...row, best: decided && usable.includes(row) && !worse.includes(row) }));
  }
};

// The mean organ with black borders; where several algorithms are best, their colours are woven.
TG.RegionView = class {
  constructor(element, onChoose) {
    this.view = new TG.View(element, 1.35);
    this.view.onPick = (hit) => hit && onChoose(this.regionAt(hit));
    this.view.describe = (hit) => (hit ? `Region ${this.regions.first_number + this.regionAt(hit)}` : "");
  }

  regionAt(hit) {
    return this.regions.of_vertex[this.regions.mesh.indices[hit.vertex]];
  }

  // Each triangle gets corners of its own, which know the regions of all three.
  show(regions) {
    this.regions = regions;
    const { positions, indices } = regions.mesh;
    const spread = (value) => new Float32Array(3 * indices.length).map((_, i) => value(Math.floor(i / 3), i % 3));
    const apart = spread((corner, axis) => positions[3 * indices[corner] + axis]);
    const key = [...regions.state.algorithms.map((name, a) => ({ name, colour: TG.category(a) })), { name: "undecided", colour: TG.missingColour }];
    this.view.show({ meshes: [{ mesh: { positions: apart, indices: Uint32Array.from(indices.keys()) } }], key, eye: TG.broadside(positions) }, true);
    if (!this.view.works) return;
    const smooth = new THREE.BufferGeometry().setAttribute("position", new THREE.BufferAttribute(positions, 3));
    smooth.setIndex(new THREE.BufferAttribute(indices, 1));
    smooth.computeVertexNormals();
    const [object] = this.view.objects;
    const set = (name, value) => object.geometry.setAttribute(name, new THREE.BufferAttribute(spread(value), 3));
    set("normal", (corner, axis) => smooth.attributes.normal.array[3 * indices[corner] + axis]);
    set("weights", (corner, axis) => Number(corner % 3 === axis));
    set("regions", (corner, axis) => regions.of_vertex[indices[corner - (corner % 3) + axis]]);
    object.material.dispose();
    object.material = TG.RegionView.material();
  }

  // `winners` lists each region's best algorithms.
  paint(winners, chosen) {
    if (!this.view.works) return;
    const width = Math.max(...winners.map((best) => best.length), 1);
    const texels = new Uint8Array(4 * width * winners.length);
    winners.forEach((best, region) => {
      const colours = best.length ? best.map((algorithm) => TG.category(algorithm)) : [TG.missingColour];
      colours.forEach((colour, n) =>
        texels.set([...TG.rgb(colour).map((part) => Math.round(255 * part)), colours.length], 4 * (region * width + n)));
    });
    const { uniforms } = this.view.objects[0].material;
    if (uniforms.colours.value) uniforms.colours.value.dispose();
    uniforms.colours.value = Object.assign(new THREE.DataTexture(texels, width, winners.length, THREE.RGBAFormat), { needsUpdate: true });
    uniforms.size.value = new THREE.Vector2(width, winners.length);
    uniforms.chosen.value = chosen === null ? -1 : chosen;
    this.view.render();
  }

  static material() {
    const shared = "varying vec3 facing, shares, owners;";
    return new THREE.ShaderMaterial({
      side: THREE.DoubleSide,
      extensions: { derivatives: true },
      uniforms: { colours: { value: null }, size: { value: new THREE.Vector2(1, 1) }, chosen: { value: -1 } },
      vertexShader: `${shared} attribute vec3 weights, regions;
        void main() {
          facing = normalMatrix * normal; shares = weights; owners = regions;
          gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
        }`,
      fragmentShader: `${shared} uniform sampler2D colours; uniform vec2 size; uniform float chosen;
        vec3 owned(float region) { return vec3(lessThan(abs(owners - region), vec3(0.5))); }
        void main() {
          vec3 claims = vec3(dot(owned(owners.x), shares), dot(owned(owners.y), shares), dot(owned(owners.z), shares));
          float top = max(claims.x, max(claims.y, claims.z));
          float region = floor((top == claims.x ? owners.x : top == claims.y ? owners.y : owners.z) + 0.5);
          vec3 others = claims * (1.0 - owned(region));
          float lead = top - max(others.x, max(others.y, others.z));
          float row = (region + 0.5) / size.y;
          float count = floor(255.0 * texture2D(colours, vec2(0.5 / size.x, row)).a + 0.5);
          vec2 tile = floor(gl_FragCoord.xy / 6.0);
          vec3 colour = texture2D(colours, vec2(mod(tile.x + tile.y + 0.5, count) / size.x, row)).rgb;
          colour *= 0.55 + 0.5 * abs(dot(normalize(facing), vec3(0.27, 0.38, 0.88)));
          if (chosen >= 0.0 && abs(region - chosen) > 0.5) colour = mix(colour, vec3(1.0), 0.45);
          float border = min(1.6 * length(fwidth(shares)), 0.5);
          gl_FragColor = vec4(colour * smoothstep(0.6 * border, border, lead), 1.0);
        }`,
    });
  }
};

// A direction to look from that shows an organ's length.
TG.broadside = (positions) => {
  const [x, y] = [0, 1].map((axis) => {
    const values = positions.filter((_, i) => i % 3 === axis);
    return values.reduce((a, b) => Math.max(a, b)) - values.reduce((a, b) => Math.min(a, b));
  });
  return y > x ? [1, -0.2, 0.4] : [0.2, -1, 0.4];
};

// A region's mean distance for each case (a dot) and algorithm (a row).
TG.regionValues = (element, regions, region, onOpen) => {
  const { cases, algorithms, excluded } = regions.state;
  const standings = regions.standings(region);
  const kept = [...cases.keys()].filter((index) => !excluded.has(index));
  const usual = TG.usual(standings.map(({ sizes }) => sizes));
  const PITCH = 48;

  function drawRow(chart, x, { sizes, size, signed, tendency, best, failures }, algorithm) {
    const top = algorithm * PITCH;
    const facts = [TG.regionError(size), ...(tendency === "neither" ? [] : [`${tendency} by ${TG.format(Math.abs(signed), 2)} mm`]),
      ...(failures ? [`${failures} failed`] : []), ...(best ? ["best"] : [])].join(", ");
    const name = TG.Chart.shortened(algorithms[algorithm], Math.max(chart.width - 1.15 * TG.Chart.textWidth(facts) - 30, 50));
    chart.label(12, top + 13, `${name}: ${facts}`, { class: "standing", "text-anchor": "start", ...(best ? { "font-weight": 600, fill: "#1b2430" } : {}) });
    kept.forEach((index, i) => {
      if (Number.isNaN(sizes[i])) return;
      const text = `${cases[index]}, ${algorithms[algorithm]}: ${sizes[i] < Infinity ? `${TG.format(sizes[i])} mm` : "failed or far off"}`;
      const spot = { x: x.at(sizes[i]), y: top + 23 + 16 * ((index * 0.618) % 1), text, open: () => onOpen(index, algorithm) };
      const style = { class: "dot", fill: sizes[i] < Infinity ? TG.category(algorithm) : "#b83c00", "fill-opacity": 0.75 };
      const d = x.holds(sizes[i]) ? TG.Chart.circles([[spot.x, spot.y]], kept.length > 100 ? 2 : 3.5) : TG.Chart.triangles([[spot.x, spot.y]], 5);
      chart.add("path", { ...style, d }, TG.el("svg:title", {}, text));
      chart.spots.push(spot);
    });
    if (Number.isFinite(size)) chart.add("rect", { x: x.at(size) - 1, y: top + 19, width: 2, height: 24 });
  }

  function draw(chart) {
    const x = TG.axis([0, ...usual], 14, chart.width - 14, { margin: 0.08, count: chart.width / 80 });
    const bottom = PITCH * algorithms.length;
    for (const tick of x.ticks) {
      chart.add("line", { x1: x.at(tick), x2: x.at(tick), y1: 0, y2: bottom, stroke: "#e6e9ee" });
      chart.label(x.at(tick), bottom + 14, x.text(tick));
    }
    chart.label(chart.width / 2, bottom + 31, "Mean distance (mm); the bar is the cases' median");
    standings.forEach((standing, algorithm) => drawRow(chart, x, standing, algorithm));
    return bottom + 36;
  }
  return new TG.Chart(element, { title: `Region ${regions.first_number + region}`, draw }).start();
};

TG.regionError = (median) => (Number.isFinite(median) ? `${median.toFixed(3)} mm` : median > 0 ? "mostly failed" : "no cases");
