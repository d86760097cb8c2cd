// Shows the model that is embedded in page.html. Users' text reaches the page only through `textContent`.

/**
 * @typedef {import("three").Vector3} Vector
 * @typedef {[number, number, number]} Point
 * @typedef {{name: string, metric: string, imperial: string, lines: [Point, Point][], labelAt: Point | null}} Measurement
 * @typedef {{isImperial: boolean, hasColour: boolean, measurements: Measurement[]}} Facts
 */

const FIELD_OF_VIEW_DEG = 40;
/** A pointer that moves further than this many pixels drags, and does not tap. */
const TAP_PIXELS = 8;
/** On a screen narrower than this, the list of measurements starts folded. */
const ROOMY_PIXELS = 700;
const INCH_M = 0.0254;

/** @param {string} id @returns {HTMLElement} */
function element(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no ${id}`);
  return found;
}

/** @param {string} base64 @returns {ArrayBuffer} */
function decoded(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes.buffer;
}

/** To the nearest eighth of an inch. @param {number} metres @returns {string} */
function feetAndInches(metres) {
  const eighths = Math.round((metres / INCH_M) * 8);
  const feet = Math.floor(eighths / 96);
  const fraction = ["", " 1/8", " 1/4", " 3/8", " 1/2", " 5/8", " 3/4", " 7/8"][eighths % 8];
  return `${feet > 0 ? `${feet} ft ` : ""}${Math.floor(eighths / 8) % 12}${fraction} in`;
}

/** The model, and the camera that circles it. */
class Stage {
  /** @param {HTMLElement} canvas @param {import("three").Object3D} model */
  constructor(canvas, model) {
    this.model = model;
    this.ball = new Three.Box3().setFromObject(model).getBoundingSphere(new Three.Sphere());
    this.camera = new Three.PerspectiveCamera(FIELD_OF_VIEW_DEG, 1, this.ball.radius / 200, this.ball.radius * 60);
    this.scene = new Three.Scene().add(model, this.camera);
    this.scene.background = new Three.Color(0x16181e);
    this.renderer = new Three.WebGLRenderer({ canvas, antialias: true });
    this.controls = new Three.OrbitControls(this.camera, canvas);
    this.controls.maxDistance = this.ball.radius * 30;
    this.controls.zoomToCursor = true;
    this.controls.listenToKeyEvents(canvas);
  }

  /** A scan with no colour shows its shape only if it is lit. */
  light() {
    const lamp = new Three.DirectionalLight(0xffffff, 2);
    lamp.position.set(-0.4, 0.6, 1);
    this.camera.add(lamp, lamp.target);
    this.scene.add(new Three.HemisphereLight(0xffffff, 0x404050, 1));
    this.model.traverse((part) => {
      if (part instanceof Three.Mesh) part.material = new Three.MeshLambertMaterial({ color: 0xcfd2d8, flatShading: true });
    });
  }

  resize() {
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(innerWidth, innerHeight, false);
    this.camera.aspect = innerWidth / innerHeight;
    this.camera.updateProjectionMatrix();
  }

  /** Looks at the front from a little above, with all of the model in view. */
  reset() {
    const slope = Math.tan((FIELD_OF_VIEW_DEG * Math.PI) / 360) * Math.min(1, this.camera.aspect);
    this.controls.target.copy(this.ball.center);
    this.camera.position.set(0.15, 0.4, 1).setLength(this.ball.radius / slope).add(this.ball.center);
    this.controls.update();
  }

  /** @param {number} x @param {number} y @returns {Vector | undefined} */
  pointAt(x, y) {
    const ray = new Three.Raycaster();
    ray.setFromCamera(new Three.Vector2((2 * x) / innerWidth - 1, 1 - (2 * y) / innerHeight), this.camera);
    return ray.intersectObject(this.model)[0]?.point;
  }

  /** Where a point is on the screen, unless it is behind the camera. @param {Point} point @returns {[number, number] | null} */
  pixelOf(point) {
    const { x, y, z } = new Three.Vector3(...point).project(this.camera);
    return Math.abs(z) > 1 ? null : [((x + 1) * innerWidth) / 2, ((1 - y) * innerHeight) / 2];
  }
}

/** The measurements that came with the page, and those that the reader takes. */
class Ruler {
  /** @param {Facts} facts */
  constructor(facts) {
    this.isImperial = facts.isImperial;
    this.measurements = facts.measurements;
    this.isOn = false;
    /** @type {Vector | null} */
    this.start = null;
    this.taken = 0;
  }

  /** @param {Vector} point */
  add(point) {
    if (!this.start) {
      this.start = point;
      return;
    }
    const metres = point.distanceTo(this.start);
    this.taken += 1;
    this.measurements.push({
      name: `Yours ${this.taken}`,
      metric: `${metres.toFixed(3)} m`,
      imperial: feetAndInches(metres),
      lines: [[this.start.toArray(), point.toArray()]],
      labelAt: this.start.lerp(point, 0.5).toArray(),
    });
    this.start = null;
  }

  /** @param {Measurement} measurement @returns {string} */
  textOf(measurement) {
    return this.isImperial ? measurement.imperial : measurement.metric;
  }

  /** Brings the list, the buttons and the hint up to date. */
  describe() {
    const rows = this.measurements.map((measurement) => {
      const row = document.createElement("tr");
      row.insertCell().textContent = measurement.name;
      row.insertCell().textContent = this.textOf(measurement);
      return row;
    });
    element("rows").replaceChildren(...rows);
    element("list").hidden = rows.length === 0;
    element("units").textContent = this.isImperial ? "In metres" : "In feet";
    element("measure").setAttribute("aria-pressed", String(this.isOn));
    element("view").classList.toggle("measuring", this.isOn);
    const steering = matchMedia("(pointer: coarse)").matches
      ? "Drag to turn. Two fingers zoom and move."
      : "Drag to turn, scroll to zoom, right-drag to move.";
    element("hint").textContent = this.isOn ? `Pick the ${this.start ? "second" : "first"} point on the model.` : steering;
  }

  /** @param {Stage} stage */
  draw(stage) {
    const lines = this.measurements.flatMap((measurement) => measurement.lines);
    if (this.start) lines.push([this.start.toArray(), this.start.toArray()]);
    const dot = (/** @type {number[]} */ [x, y]) => `M${x - 3},${y}a3,3 0 1 0 6,0a3,3 0 1 0 -6,0`;
    let path = "";
    for (const ends of lines) {
      const [from, to] = ends.map((end) => stage.pixelOf(end));
      if (from && to) path += `M${from}L${to}${dot(from)}${dot(to)}`;
    }
    element("halo").setAttribute("d", path);
    element("line").setAttribute("d", path);

    const labels = [];
    for (const measurement of this.measurements) {
      const pixel = measurement.labelAt && stage.pixelOf(measurement.labelAt);
      if (!pixel) continue;
      const label = document.createElement("div");
      label.textContent = this.textOf(measurement);
      label.style.left = `${pixel[0]}px`;
      label.style.top = `${pixel[1]}px`;
      labels.push(label);
    }
    element("labels").replaceChildren(...labels);
  }
}

/** @param {HTMLElement} canvas @param {(x: number, y: number) => void} onTap */
function listenForTaps(canvas, onTap) {
  /** @type {PointerEvent | null} */
  let down = null;
  // A second finger starts a pinch, so neither of the two taps.
  canvas.addEventListener("pointerdown", (event) => (down = event.isPrimary && event.button === 0 ? event : null));
  canvas.addEventListener("pointerup", (event) => {
    if (down && Math.hypot(event.x - down.x, event.y - down.y) < TAP_PIXELS) onTap(event.x, event.y);
  });
}

/** @returns {Promise<void>} */
async function start() {
  /** @type {Facts} */
  const facts = JSON.parse(element("facts").textContent ?? "");
  const { scene } = await new Three.GLTFLoader().parseAsync(decoded(element("model").textContent ?? ""), "");
  const stage = new Stage(element("view"), scene);
  if (!facts.hasColour) stage.light();
  const ruler = new Ruler(facts);

  let isDue = false;
  const redraw = () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      stage.renderer.render(stage.scene, stage.camera);
      ruler.draw(stage);
      document.body.dataset.shown = "true";
    });
  };
  /** @param {() => void} change */
  const update = (change) => {
    change();
    ruler.describe();
    redraw();
  };
  stage.controls.addEventListener("change", redraw);
  element("view").addEventListener("webglcontextrestored", redraw);
  addEventListener("resize", () => update(() => stage.resize()));
  element("reset").onclick = () => update(() => stage.reset());
  element("units").onclick = () => update(() => (ruler.isImperial = !ruler.isImperial));
  element("measure").onclick = () => update(() => Object.assign(ruler, { isOn: !ruler.isOn, start: null }));
  listenForTaps(element("view"), (x, y) => {
    const point = ruler.isOn ? stage.pointAt(x, y) : undefined;
    if (point) update(() => ruler.add(point));
  });
  element("list").toggleAttribute("open", innerWidth > ROOMY_PIXELS);
  element("buttons").hidden = false;
  stage.resize();
  update(() => stage.reset());
}

start().catch((/** @type {unknown} */ error) => {
  element("hint").textContent = `This browser cannot show the model, which needs WebGL 2. ${error}`;
});
