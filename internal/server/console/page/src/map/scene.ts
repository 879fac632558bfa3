import { h } from "../dom.js";
import { visible } from "../format.js";
import type { Zone } from "../replies.js";
import { Camera, type Point } from "./camera.js";
import type { Dot } from "./census.js";
import type { Ground } from "./ground.js";

const [PLAYER, OTHER, HIGHLIGHTED, OUTLINE] = ["#5cd6ff", "#f2b84b", "#ff5fd2", "#0b0e14"];
const REACH_PIXELS = 12;
/** More players in sight have no labels, which would hide them. */
const MAX_LABELS = 30;
/** In pixels for each millimetre. */
const CLOSE_SCALE = 0.01;

/** Draws the ground, the zones and the dots. */
export class Scene {
  readonly canvas = h("canvas", { role: "img", ariaLabel: "The map. Players are blue, and other entities amber." });
  readonly camera: Camera;
  dots: Dot[] = [];
  /** An entity's id, and a component's name. */
  selected = "";
  highlighted = "";
  private readonly pen = this.canvas.getContext("2d")!;
  private due = false;

  constructor(
    private readonly zones: Zone[],
    private readonly ground: Ground,
    onSelect: (id: string) => void,
    signal: AbortSignal,
  ) {
    this.camera = new Camera(this.canvas, zones, () => this.draw(), (at) => {
      const dot = this.nearest(at);
      if (dot) onSelect(dot.id);
    });
    const resizes = new ResizeObserver(() => this.camera.fit());
    resizes.observe(this.canvas);
    signal.addEventListener("abort", () => resizes.disconnect());
  }

  goTo(id: string): void {
    const dot = this.dots.find((dot) => dot.id === id);
    if (dot) this.camera.look(dot, Math.max(this.camera.scale, CLOSE_SCALE));
  }

  /** It draws once for the next frame, however often it is called. */
  draw(): void {
    if (!this.due) requestAnimationFrame(() => this.paint());
    this.due = true;
  }

  private nearest(at: Point): Dot | undefined {
    let [best, reach]: [Dot | undefined, number] = [undefined, REACH_PIXELS / this.camera.scale];
    for (const dot of this.dots) {
      const distance = Math.hypot(dot.x - at.x, dot.z - at.z);
      if (distance < reach) [best, reach] = [dot, distance];
    }
    return best;
  }

  private paint(): void {
    const { canvas, pen, camera } = this;
    const [{ scale }, [near, far]] = [camera, camera.corners()];
    const screen = ({ x, z }: Point): [number, number] => [(x - near.x) * scale, (z - near.z) * scale];
    this.due = false;
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);

    const borders = new Path2D();
    for (const { min, max } of this.zones) borders.rect(...screen(min), (max.x - min.x) * scale, (max.z - min.z) * scale);
    pen.save();
    pen.clip(borders);
    pen.scale(scale, scale);
    pen.translate(-near.x, -near.z);
    pen.imageSmoothingEnabled = false;
    this.ground.draw(pen);
    pen.restore();
    pen.strokeStyle = "#ffffff70";
    pen.stroke(borders);

    const inSight = this.dots.filter(({ x, z }) => x >= near.x && x <= far.x && z >= near.z && z <= far.z);
    const players = inSight.filter((dot) => dot.account !== undefined);
    const colour = (dot: Dot, plain: string): string => (dot.components.includes(this.highlighted) ? HIGHLIGHTED : plain);
    const radius = Math.min(Math.max(scale * 500, 2), 6);
    for (const dot of inSight) if (dot.account === undefined) this.disc(...screen(dot), radius, colour(dot, OTHER));
    for (const dot of players) this.disc(...screen(dot), radius + 1.5, colour(dot, PLAYER));
    for (const zone of this.zones) this.label(zone.name, ...screen(zone.min), 16);
    for (const dot of players.length <= MAX_LABELS ? players : []) this.label(dot.account ?? "", ...screen(dot), 4);
    const chosen = inSight.find((dot) => dot.id === this.selected);
    if (chosen) this.disc(...screen(chosen), radius + 6, "transparent", "#fff");
  }

  private disc(x: number, y: number, radius: number, fill: string, outline = OUTLINE): void {
    const { pen } = this;
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [fill, outline, 2];
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.stroke();
    pen.fill();
  }

  private label(words: string, x: number, y: number, down: number): void {
    const { pen } = this;
    [pen.font, pen.fillStyle, pen.strokeStyle, pen.lineWidth, pen.lineJoin] = ["12px system-ui", "#fff", OUTLINE, 3, "round"];
    pen.strokeText(visible(words), x + 10, y + down, 160);
    pen.fillText(visible(words), x + 10, y + down, 160);
  }
}
