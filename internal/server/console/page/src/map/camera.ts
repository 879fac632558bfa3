import type { Zone } from "../replies.js";

/** In pixels for each millimetre. */
const MAX_SCALE = 0.06;
/** A press that moves by fewer pixels is a click. */
const CLICK_SLACK = 4;

export interface Point {
  x: number;
  z: number;
}

/** The part of the world that a canvas shows. Dragging moves it, and the wheel zooms. */
export class Camera {
  centre: Point = { x: 0, z: 0 };
  scale = MAX_SCALE;
  private wholeScale = MAX_SCALE;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly zones: Zone[],
    private readonly onMove: () => void,
    onClick: (at: Point) => void,
  ) {
    let dragged = 0;
    canvas.onpointerdown = ({ pointerId }) => {
      canvas.setPointerCapture(pointerId);
      dragged = 0;
    };
    canvas.onpointermove = ({ pointerId, movementX, movementY }) => {
      if (!canvas.hasPointerCapture(pointerId)) return;
      dragged += Math.hypot(movementX, movementY);
      this.look({ x: this.centre.x - movementX / this.scale, z: this.centre.z - movementY / this.scale });
    };
    canvas.onclick = ({ offsetX, offsetY }) => dragged < CLICK_SLACK && onClick(this.toWorld(offsetX, offsetY));
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 400), this.toWorld(event.offsetX, event.offsetY));
    };
  }

  toWorld(x: number, y: number): Point {
    return { x: this.centre.x + (x - this.canvas.clientWidth / 2) / this.scale, z: this.centre.z + (y - this.canvas.clientHeight / 2) / this.scale };
  }

  /** The top left and bottom right corners. */
  corners(): [Point, Point] {
    return [this.toWorld(0, 0), this.toWorld(this.canvas.clientWidth, this.canvas.clientHeight)];
  }

  look(centre: Point, scale = this.scale): void {
    [this.centre, this.scale] = [centre, scale];
    this.onMove();
  }

  /** The point that it zooms about stays where it is on the screen. */
  zoom(factor: number, about = this.centre): void {
    const scale = Math.min(Math.max(this.scale * factor, this.wholeScale / 2), Math.max(MAX_SCALE, this.wholeScale));
    const keep = (axis: keyof Point): number => about[axis] + ((this.centre[axis] - about[axis]) * this.scale) / scale;
    this.look({ x: keep("x"), z: keep("z") }, scale);
  }

  fit(): void {
    const extent = (axis: keyof Point): [number, number] => [Math.min(...this.zones.map((zone) => zone.min[axis])), Math.max(...this.zones.map((zone) => zone.max[axis]))];
    const [[left, right], [top, bottom]] = [extent("x"), extent("z")];
    this.wholeScale = 0.96 * Math.min(this.canvas.clientWidth / (right - left), this.canvas.clientHeight / (bottom - top));
    this.look({ x: (left + right) / 2, z: (top + bottom) / 2 }, this.wholeScale);
  }
}
