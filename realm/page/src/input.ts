import type { Pilot } from "./pilot.js";
import type { View } from "./view.js";

// Keys go by their place, so any layout has the same.
const WAYS: Record<string, readonly [number, number] | undefined> = { KeyW: [0, -1], ArrowUp: [0, -1], KeyS: [0, 1], ArrowDown: [0, 1], KeyA: [-1, 0], ArrowLeft: [-1, 0], KeyD: [1, 0], ArrowRight: [1, 0] };

/** Listens to the keyboard and the pointer until the signal ends that. shortcut returns what a key does, if anything. */
export function listen(pilot: Pilot, view: View, shortcut: (code: string) => (() => unknown) | undefined, signal: AbortSignal): void {
  const down = new Set<string>();
  const update = (): void => {
    const sum = (axis: 0 | 1): number => Math.sign([...down].reduce((total, code) => total + (WAYS[code]?.[axis] ?? 0), 0));
    pilot.keys = { x: sum(0), z: sum(1) };
  };
  const onKey = (event: KeyboardEvent): void => {
    const focus = event.target as HTMLElement;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (focus.matches("input, textarea, select")) return event.code === "Escape" ? focus.blur() : undefined;
    if (focus.matches("button") && ["Space", "Enter"].includes(event.code)) return;
    const act = shortcut(event.code);
    if (WAYS[event.code]) down.add(event.code);
    else if (!act) return;
    event.preventDefault();
    update();
    if (!event.repeat) act?.();
  };
  // No key comes up in a tab that has been left, and no frame comes to stop a walk.
  const release = (): void => {
    down.clear();
    update();
    if (document.hidden) pilot.halt();
  };
  const onPointer = (event: PointerEvent): void => {
    const { at, being, landmark } = view.under(event);
    if (event.button !== 0) return;
    if (being) pilot.approach(being);
    else if (landmark) pilot.visit(landmark);
    else pilot.walkTo(at);
  };
  addEventListener("keydown", onKey, { signal });
  addEventListener("keyup", (event) => down.delete(event.code) && update(), { signal });
  addEventListener("blur", release, { signal });
  document.addEventListener("visibilitychange", release, { signal });
  view.element.addEventListener("pointerdown", onPointer, { signal });
  // A button that the pointer has pressed would keep the space bar for itself.
  const blurButton = (event: MouseEvent): void => {
    if (event.detail > 0) (event.target as Element).closest("button")?.blur();
  };
  addEventListener("click", blurButton, { signal });
}
