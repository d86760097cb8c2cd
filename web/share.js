// Shows a visitor's model in share.html, turning until it is touched. Without WebGL, its picture stays in its place.

const FIELD_OF_VIEW_DEG = 30;
const TURNS_A_MINUTE = 6;

/** @param {HTMLCanvasElement} canvas @param {string} address @returns {Promise<void>} */
async function show(canvas, address) {
  const renderer = new Three.WebGLRenderer({ canvas, antialias: true, alpha: true });
  const { scene: model } = await new Three.GLTFLoader().loadAsync(address);
  const { center, radius } = new Three.Box3().setFromObject(model).getBoundingSphere(new Three.Sphere());
  const camera = new Three.PerspectiveCamera(FIELD_OF_VIEW_DEG, 1, radius / 100, radius * 60);
  camera.position.set(0, 0.12, 1).setLength(3.4 * radius).add(center);

  // The colours have the stand's light in them already, so a soft light from the front is enough to show the shape.
  const lamp = new Three.DirectionalLight(0xffffff, 1.1);
  lamp.position.set(-0.4, 0.5, 1);
  camera.add(lamp, lamp.target);
  model.traverse((part) => {
    if (!(part instanceof Three.Mesh)) return;
    part.material = new Three.MeshLambertMaterial({ map: part.material.map, vertexColors: !part.material.map });
  });
  const scene = new Three.Scene().add(model, camera, new Three.HemisphereLight(0xffffff, 0xc8c8d0, 2.4));

  const controls = new Three.OrbitControls(camera, canvas);
  controls.target.copy(center);
  Object.assign(controls, { enablePan: false, minDistance: radius, maxDistance: 8 * radius, autoRotateSpeed: TURNS_A_MINUTE });
  controls.autoRotate = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  controls.addEventListener("start", () => (controls.autoRotate = false));

  let isStale = true;
  controls.addEventListener("change", () => (isStale = true));
  canvas.addEventListener("webglcontextrestored", () => (isStale = true));
  new ResizeObserver(() => {
    renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    renderer.setSize(canvas.clientWidth, canvas.clientHeight, false);
    camera.aspect = canvas.clientWidth / canvas.clientHeight;
    camera.zoom = Math.min(1, camera.aspect);
    camera.updateProjectionMatrix();
    isStale = true;
  }).observe(canvas);

  let lastMs = Infinity;
  renderer.setAnimationLoop((nowMs) => {
    controls.update(Math.min(Math.max(nowMs - lastMs, 0), 200) / 1000);
    lastMs = nowMs;
    if (!isStale) return;
    isStale = false;
    renderer.render(scene, camera);
    document.body.dataset.shown = "true";
  });
}

const canvas = document.querySelector("canvas");
if (canvas?.dataset.model) await show(canvas, canvas.dataset.model);
