// How the pointer and the keyboard move a view and pick its tracks.

const KEY_STEP = 40; // CSS pixels

/** `picker` has `select(track)` and `step(by)`. */
function steerByPointer(view, picker) {
  const { canvas } = view;
  let drag = null;
  canvas.onpointerdown = (event) => {
    drag = { x: event.clientX, y: event.clientY, moved: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = ({ clientX: x, clientY: y }) => {
    if (!drag || !(drag.moved || Math.hypot(x - drag.x, y - drag.y) > 3)) return;
    view.moveBy(drag.x - x, drag.y - y);
    drag = { x, y, moved: true };
  };
  canvas.onpointerup = (event) => {
    if (drag && !drag.moved) view.click(event.offsetX, event.offsetY, picker);
    drag = null;
  };
  canvas.onpointercancel = () => (drag = null);
  const zoom = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    view.zoomBy(
      Math.exp(-pixels / 400),
      event.offsetX - canvas.clientWidth / 2,
      event.offsetY - canvas.clientHeight / 2,
    );
  };
  canvas.addEventListener("wheel", zoom, { passive: false });
}

function steerByKeyboard(view, picker) {
  const { canvas } = view;
  onKeys(canvas, {
    ArrowLeft: () => view.moveBy(-KEY_STEP, 0),
    ArrowRight: () => view.moveBy(KEY_STEP, 0),
    ArrowUp: () => view.moveBy(0, -KEY_STEP),
    ArrowDown: () => view.moveBy(0, KEY_STEP),
    "+": () => view.zoomBy(2),
    "=": () => view.zoomBy(2),
    "-": () => view.zoomBy(0.5),
    0: () => view.fit(),
    n: () => picker.step(1),
    p: () => picker.step(-1),
    Enter: () =>
      picker.select(view.trackNear(canvas.clientWidth / 2, canvas.clientHeight / 2, Infinity)),
    Escape: () => picker.select(null),
  });
}
