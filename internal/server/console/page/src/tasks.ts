import { type Api, Failure } from "./api.js";
import { type Child, dim, h, notice, update } from "./dom.js";

export const POLL_MILLIS = 1000;

export function explain(error: unknown): HTMLElement {
  if (!(error instanceof Failure)) {
    reportError(error);
    return notice("bad", `The console has a fault: ${String(error)}`);
  }
  return notice("bad", `Cannot read this: ${error.message}.`);
}

/** Returns a place for what is being read, or for why it cannot be. */
export function later(api: Api, read: () => Promise<Child[]>, meanwhile = "Loading…"): HTMLElement {
  const place = h("div.stack", {}, dim(meanwhile));
  read().then(
    (children) => update(place, ...children),
    (error) => api.signal.aborted || update(place, explain(error)),
  );
  return place;
}

/** Runs a step again and again until the API ends, but not in a hidden tab. It returns a place that shows the step's failure. */
export function poll(api: Api, step: () => Promise<void>, millis = POLL_MILLIS): HTMLElement {
  const place = h("div.slot");
  const run = async (): Promise<void> => {
    if (api.signal.aborted) return;
    try {
      if (!document.hidden) await step().then(() => update(place));
    } catch (error) {
      if (api.signal.aborted) return;
      update(place, explain(error));
      // The style sheet hides it while the shell tells of the same outage.
      place.classList.toggle("unanswered", error instanceof Failure && error.status === 0);
    }
    setTimeout(run, millis);
  };
  queueMicrotask(run);
  return place;
}
