import { type Child, dim, h, update } from "./dom.js";
import { clock } from "./format.js";
import type { Sample } from "./replies.js";

/** Samples further apart than this are not joined, so that an outage shows. */
const BREAK_MILLIS = 3500;
/** The drawing's own width and height. It is stretched to fit. */
const SIDE = 1000;

export interface Series {
  label: string;
  value: (sample: Sample) => number | undefined;
  /** The legend's words for a sample, if they are not those of the axis. */
  spell?: (sample: Sample) => string;
}

function path(className: string, d: string): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", "path");
  element.setAttribute("class", className);
  element.setAttribute("d", d);
  return element;
}

/** Its ends and its middle are round numbers, and one of them is 0. */
function axis(values: number[]): [low: number, high: number] {
  const most = Math.max(0, ...values.map(Math.abs)) || 2;
  const unit = 10 ** Math.floor(Math.log10(most));
  const end = unit * ([1, 2, 4, 6, 8].find((n) => n * unit >= most) ?? 10);
  return values.some((v) => v < 0) ? [-end, end] : [0, end];
}

/** Lines over time. The legend gives the last sample, or the one under the pointer. */
export class Plot {
  readonly element: HTMLElement;
  private readonly svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  private readonly legend = h("div.row.legend");
  private readonly y = h("div.y");
  private readonly x = h("div.x");
  private samples: Sample[] = [];
  private spanMillis = 1;
  /** From 0 at the left to 1 at the right. */
  private pointer: number | undefined;

  constructor(
    title: string,
    private readonly format: (value: number) => string,
    private readonly series: Series[],
    aside?: Child,
  ) {
    this.svg.setAttribute("viewBox", `0 0 ${SIDE} ${SIDE}`);
    this.svg.setAttribute("preserveAspectRatio", "none");
    this.svg.onpointermove = this.svg.onpointerleave = ({ type, clientX }) => {
      const { left, width } = this.svg.getBoundingClientRect();
      this.pointer = type === "pointermove" ? (clientX - left) / width : undefined;
      this.draw();
    };
    this.element = h("figure.card.plot", { ariaLabel: title }, h("div.row", {}, h("h2", {}, title), aside), this.legend, h("div.frame", {}, this.y, this.svg, this.x));
  }

  show(samples: Sample[], spanMillis: number): void {
    [this.samples, this.spanMillis] = [samples, spanMillis];
    this.draw();
  }

  private draw(): void {
    const { samples, spanMillis, pointer } = this;
    const last = samples.at(-1);
    if (!last) return update(this.legend, dim("No samples yet"));
    const start = Number(last.millis) - spanMillis;
    const across = (sample: Sample): number => (Number(sample.millis) - start) / spanMillis;
    const known = this.series.flatMap(({ value }) => samples.flatMap((sample) => value(sample) ?? []));
    const [low, high] = axis(known);

    const lines = this.series.map(({ value }, i) => {
      let [d, before] = ["", -Infinity];
      for (const sample of samples) {
        const v = value(sample);
        if (v === undefined) continue;
        const point = `${(across(sample) * SIDE).toFixed(1)} ${(((high - v) / (high - low)) * SIDE).toFixed(0)}`;
        d += Number(sample.millis) - before > BREAK_MILLIS ? `M${point}h0` : `L${point}`;
        before = Number(sample.millis);
      }
      return path(`series-${i}`, d);
    });
    const chosen = (pointer !== undefined && samples.find((sample) => across(sample) >= pointer)) || last;
    const rules = [0, SIDE / 2, SIDE].map((y) => `M0 ${y}H${SIDE}`).join("");
    this.svg.replaceChildren(path("rules", rules), path("dim", pointer === undefined ? "" : `M${across(chosen) * SIDE} 0V${SIDE}`), ...lines.reverse());
    update(this.y, ...[high, (high + low) / 2, low].map((v) => h("span", {}, this.format(v))));
    update(this.x, ...[0, 0.5, 1].map((share) => h("span", {}, clock(start + share * spanMillis))));
    update(this.legend, ...this.series.map((series, i) => h(`span.series-${i}`, {}, `${series.label} `, h("b", {}, this.reading(series, chosen)))), pointer !== undefined && dim(`at ${clock(Number(chosen.millis))}`));
  }

  private reading({ value, spell }: Series, sample: Sample): string {
    const v = value(sample);
    return v === undefined ? "none" : (spell?.(sample) ?? this.format(v));
  }
}
