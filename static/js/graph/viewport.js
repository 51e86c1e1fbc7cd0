// Zoom and pan. Panning is the window's own scrolling, so the wheel, touch and the keyboard work as anywhere.

const [LEAST, MOST] = [0.1, 1.6];
const SLACK = 4; // pixels that the pointer may move and still click
export const frame = document.getElementById("graph-window");
const extent = frame.querySelector(".graph-extent");
const canvas = frame.querySelector(".graph-canvas");
let [size, scale] = [{ width: 1, height: 1 }, 1];

export function resize(to, zoomed = scale) {
  [size, scale] = [to, Math.min(Math.max(zoomed, LEAST), MOST)];
  Object.assign(extent.style, { width: `${size.width * scale}px`, height: `${size.height * scale}px` });
  Object.assign(canvas.style, { width: `${size.width}px`, height: `${size.height}px`, scale });
}

export const view = () => ({ scale, left: frame.scrollLeft, top: frame.scrollTop });

export function restore(saved) {
  resize(size, saved.scale);
  frame.scrollTo(saved.left, saved.top);
}

export function zoom(factor, at) {
  const edge = frame.getBoundingClientRect();
  const { x, y } = at ?? { x: edge.left + edge.width / 2, y: edge.top + edge.height / 2 };
  const before = extent.getBoundingClientRect();
  resize(size, scale * factor);
  const after = extent.getBoundingClientRect();
  const grown = after.width / before.width;
  frame.scrollBy(after.left + (x - before.left) * grown - x, after.top + (y - before.top) * grown - y);
}

export function fit(least = LEAST) {
  resize(size, Math.max(least, Math.min(1, (frame.offsetWidth - 8) / size.width, (frame.offsetHeight - 8) / size.height)));
}

// An open container may be larger than the window, so it is its head that comes to the middle.
export function centre(box, least) {
  resize(size, Math.max(scale, least));
  const [x, y] = [box.x + Math.min(box.width, 300) / 2, box.y + Math.min(box.height, 100) / 2];
  frame.scrollTo(x * scale - frame.clientWidth / 2, y * scale - frame.clientHeight / 2);
}

// Runs `change`, and scrolls so that the element stays where the eye is.
export function holding(anchor, change) {
  const before = anchor.getBoundingClientRect();
  change();
  const after = anchor.getBoundingClientRect();
  if (anchor.isConnected) frame.scrollBy(after.left - before.left, after.top - before.top);
}

frame.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoom(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 200), event);
}, { passive: false });

let grip = null;
frame.addEventListener("dragstart", (event) => event.preventDefault());
frame.addEventListener("pointerdown", (event) => {
  const onScrollbar = event.target === frame && (event.offsetX >= frame.clientWidth || event.offsetY >= frame.clientHeight);
  grip = event.pointerType === "mouse" && !onScrollbar ? { x: event.x, y: event.y, ...view() } : null;
});
frame.addEventListener("pointermove", (event) => {
  if (!grip || event.buttons !== 1) return;
  if (Math.hypot(event.x - grip.x, event.y - grip.y) > SLACK) frame.setPointerCapture(event.pointerId);
  if (frame.hasPointerCapture(event.pointerId)) frame.scrollTo(grip.left + grip.x - event.x, grip.top + grip.y - event.y);
});
frame.addEventListener("pointerup", () => (grip = null));
