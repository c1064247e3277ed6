// Draw up to hundreds of thousands of points, and let the user move, zoom, pick and lasso them.
import { h } from "../../core/dom.js";

const [LABELLED, SURE] = [0, 1];
const MOST_CIRCLES = 3000; // with more in sight, writing pixels is many times quicker
const RING = 55;
const PAN = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };

export class Plot {
  canvas = h("canvas", {
    tabIndex: 0,
    role: "application",
    "aria-label": "Map. Arrow keys move it, Enter plays the track in the middle, X selects around it.",
  });
  // Per point: x and y from -1 to 1, a place in `palette`, and 0 labelled, 1 sure, or more for unsure.
  points = { x: [], y: [], colour: [], standing: [] };
  palette = [];
  lit = null; // 1 for the points that stand out, if any do
  listed = []; // the points of a playlist
  joined = false; // whether a line runs through them
  marked = -1;
  corners = null; // words for the four quadrants
  selecting = false;
  #zoom = 1;
  #pan = [0, 0];
  #drag = null;
  #frame = null;

  /** `on` has pick(point), hover(point or -1, x, y) and select(points). */
  constructor(on) {
    this.on = on;
    const { canvas } = this;
    new ResizeObserver(() => this.draw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    canvas.onfocus = canvas.onblur = () => this.draw();
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#drag = { path: [[event.offsetX, event.offsetY]], lasso: this.selecting || event.shiftKey, moved: false };
    };
    canvas.onpointermove = (event) => this.#move(event.offsetX, event.offsetY);
    canvas.onpointerup = (event) => this.#release(event.offsetX, event.offsetY);
    canvas.onpointercancel = () => (this.#drag = null);
    canvas.onpointerleave = () => on.hover(-1);
    canvas.onkeydown = (event) => this.#key(event);
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
      },
      { passive: false },
    );
  }

  zoomBy(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const zoom = Math.max(0.8, Math.min(this.#zoom * factor, 200));
    const from = [x - this.canvas.clientWidth / 2, y - this.canvas.clientHeight / 2];
    this.#pan = this.#pan.map((pan, axis) => from[axis] + ((pan - from[axis]) * zoom) / this.#zoom);
    this.#zoom = zoom;
    this.draw();
  }

  fit() {
    [this.#zoom, this.#pan] = [1, [0, 0]];
    this.draw();
  }

  draw() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      if (this.canvas.clientWidth) this.#paint();
    });
  }

  /** Where the origin is on the canvas, and the pixels per unit. */
  get #view() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    return [
      width / 2 + this.#pan[0],
      height / 2 + 12 + this.#pan[1],
      (width / 2 - 30) * this.#zoom,
      -(height / 2 - 50) * this.#zoom,
    ];
  }

  /** The points for whose place on the canvas `test` holds. */
  #where(test) {
    const [left, top, across, down] = this.#view;
    const { x, y } = this.points;
    const found = [];
    for (let point = 0; point < x.length; point++)
      if (test(left + across * x[point], top + down * y[point], point)) found.push(point);
    return found;
  }

  #nearest(atX, atY, reach) {
    let best = reach ** 2;
    return (
      this.#where((x, y) => {
        const square = (x - atX) ** 2 + (y - atY) ** 2;
        return square < best && (best = square) >= 0;
      }).at(-1) ?? -1
    );
  }

  #move(x, y) {
    const drag = this.#drag;
    if (!drag) return this.on.hover(this.#nearest(x, y, 12), x, y);
    const [lastX, lastY] = drag.path.at(-1);
    if (Math.hypot(x - lastX, y - lastY) < (drag.moved && !drag.lasso ? 0 : 5)) return;
    drag.moved = true;
    drag.path.push([x, y]);
    if (!drag.lasso) this.#pan = [this.#pan[0] + x - lastX, this.#pan[1] + y - lastY];
    this.on.hover(-1);
    this.draw();
  }

  #release(x, y) {
    const { path, lasso, moved } = this.#drag ?? {};
    this.#drag = null;
    if (path && !moved) this.on.pick(this.#nearest(x, y, 16));
    else if (lasso) this.on.select(this.#where((pointX, pointY) => encloses(path, pointX, pointY)));
    this.draw();
  }

  #key(event) {
    const [midX, midY] = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (PAN[event.key]) this.#pan = this.#pan.map((pan, axis) => pan + PAN[event.key][axis]);
    else if (event.key === "+" || event.key === "=") this.zoomBy(1.4);
    else if (event.key === "-") this.zoomBy(1 / 1.4);
    else if (event.key === "Enter") this.on.pick(this.#nearest(midX, midY, Infinity));
    else if (event.key.toLowerCase() === "x")
      this.on.select(this.#where((x, y) => Math.hypot(x - midX, y - midY) < RING));
    else return;
    event.preventDefault();
    this.draw();
  }

  #paint() {
    const { canvas } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    const pixels = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
    const pen = canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    const [left, top, across, down] = this.#view;
    const place = (point) => [left + across * this.points.x[point], top + down * this.points.y[point]];
    const inSight = this.#where((x, y) => x > 0 && y > 0 && x < width - 4 && y < height - 4);
    const radius = Math.max(2, Math.min(6, Math.sqrt((width * height) / (inSight.length + 1)) / 8));
    pen.strokeStyle = getComputedStyle(canvas).color;
    pen.lineWidth = 1.5;
    if (inSight.length > MOST_CIRCLES) {
      this.#paintPixels(pen, inSight);
      const labelled = inSight.filter((point) => this.points.standing[point] === LABELLED);
      if (labelled.length < MOST_CIRCLES / 10) this.#paintCircles(pen, labelled, place, 3);
    } else this.#paintCircles(pen, inSight, place, radius);

    pen.globalAlpha = 0.7;
    if (this.joined) line(pen, this.listed.map(place));
    this.#paintCircles(pen, this.listed, place, Math.max(radius, 5));
    pen.globalAlpha = 0.7;
    if (this.#drag?.lasso) line(pen, [...this.#drag.path, this.#drag.path[0]]);
    if (canvas.matches(":focus-visible")) pen.stroke(circle(width / 2, height / 2, RING));
    if (this.corners) {
      Object.assign(pen, { fillStyle: pen.strokeStyle, font: "600 14px system-ui, sans-serif", textAlign: "center" });
      [
        [1, 1],
        [-1, 1],
        [-1, -1],
        [1, -1],
      ].forEach(([x, y], quadrant) =>
        pen.fillText(this.corners[quadrant], left + 0.9 * x * across, top + 0.93 * y * down),
      );
      pen.globalAlpha = 0.15;
      line(pen, [
        [left - across, top],
        [left + across, top],
      ]);
      line(pen, [
        [left, top - down],
        [left, top + down],
      ]);
    }
    Object.assign(pen, { globalAlpha: 1, lineWidth: 2.5 });
    if (this.marked >= 0) pen.stroke(circle(...place(this.marked), radius + 6));
  }

  #opacity(point) {
    if (this.lit) return this.lit[point] ? 1 : 0.12;
    return this.points.standing[point] <= SURE ? 1 : 0.42;
  }

  #paintCircles(pen, points, place, radius) {
    for (const point of points) {
      pen.globalAlpha = this.#opacity(point);
      pen.fillStyle = this.palette[this.points.colour[point]];
      pen.beginPath();
      pen.arc(...place(point), radius, 0, 2 * Math.PI);
      pen.fill();
      if (this.points.standing[point] === LABELLED) pen.stroke();
    }
  }

  #paintPixels(pen, points) {
    const { width, height } = this.canvas;
    const image = pen.createImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    const colours = this.palette.map((hex) => parseInt(hex.slice(5) + hex.slice(3, 5) + hex.slice(1, 3), 16));
    const [left, top, across, down] = this.#view.map((value) => value * devicePixelRatio);
    const size = Math.round((points.length > 20_000 ? 2 : 3) * devicePixelRatio);
    const { x, y, colour } = this.points;
    for (const point of points) {
      const alpha = (255 * this.#opacity(point)) | 0;
      const corner = ((top + down * y[point]) | 0) * width + ((left + across * x[point]) | 0);
      for (let row = corner; row < corner + size * width; row += width) {
        for (let at = row; at < row + size; at++)
          if (alpha >= pixels[at] >>> 24) pixels[at] = (alpha << 24) | colours[colour[point]];
      }
    }
    pen.putImageData(image, 0, 0);
  }
}

function circle(x, y, radius) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

function line(pen, places) {
  pen.beginPath();
  for (const place of places) pen.lineTo(...place);
  pen.stroke();
}

/** A ray from a point inside crosses the outline an odd number of times. */
function encloses(outline, x, y) {
  let inside = false;
  for (let i = 0, j = outline.length - 1; i < outline.length; j = i++) {
    const from = outline[i];
    const to = outline[j];
    if (from[1] > y !== to[1] > y && x < from[0] + ((y - from[1]) * (to[0] - from[0])) / (to[1] - from[1]))
      inside = !inside;
  }
  return inside;
}
