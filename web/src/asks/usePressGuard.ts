import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { PAGE_SCROLLED, watchLayout } from "./layoutChanges";
import { hasMoved, type Placement } from "./placement";

/** Longer than it takes to stop a finger that is already on its way. */
const STEADY_AFTER_MS = 600;
/** Further away, presses are still ignored but buttons are not dimmed: one card leaving would redraw hundreds. */
const NEAR_SCREENS = 4;
/** Somebody who has just made up their mind about a card may take this long to press. */
const STRAY_PRESS_MS = 2_000;

let strayPressUntil = 0;

/** Says that a card has closed without a press here. A press meant for it must not reach one that takes its place. */
export function expectStrayPress() {
  strayPressUntil = performance.now() + STRAY_PRESS_MS;
}

export interface PressGuard {
  steady: boolean;
  accepts(click: MouseEvent): boolean;
}

/** Ignores presses in `area` for a moment after it appears or moves. A new `face` counts as appearing. */
export function usePressGuard(area: RefObject<HTMLElement>, face: unknown): PressGuard {
  const [steady, setSteady] = useState(false);
  const accepts = useRef<PressGuard["accepts"]>(() => false);

  useLayoutEffect(() => {
    if (!area.current) return undefined;
    const guard = guardPresses(area.current, setSteady);
    accepts.current = guard.accepts;
    return guard.stop;
  }, [area, face]);

  return { steady, accepts: (click) => accepts.current(click) };
}

function guardPresses(area: HTMLElement, onSteady: (steady: boolean) => void) {
  let placement: Placement | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let steady = false;
  let pressBeganTooEarly = false;

  function unsettle() {
    steady = false;
    pressBeganTooEarly = true;
    if (!placement || Math.abs(placement.top - scrollY) < NEAR_SCREENS * innerHeight) onSteady(false);
    clearTimeout(timer);
    const delayMs = Math.max(STEADY_AFTER_MS, strayPressUntil - performance.now());
    timer = setTimeout(() => {
      steady = true;
      onSteady(true);
    }, delayMs);
  }

  function checkPlacement() {
    const before = placement;
    placement = measure(area);
    if (!before || hasMoved(before, placement)) unsettle();
  }

  function notePress() {
    checkPlacement();
    pressBeganTooEarly = !steady;
  }

  function accepts(click: MouseEvent): boolean {
    // A click can land between a change and the frame that would have reported it.
    checkPlacement();
    const byPointer = click.detail > 0;
    return steady && !(byPointer && pressBeganTooEarly);
  }

  function ignoreHeldEnter(event: KeyboardEvent) {
    if (event.repeat && event.key === "Enter" && event.target instanceof HTMLButtonElement) event.preventDefault();
  }

  const listening = new AbortController();
  const { signal } = listening;
  area.addEventListener("pointerdown", notePress, { signal });
  area.addEventListener("keydown", ignoreHeldEnter, { signal });
  document.addEventListener("visibilitychange", unsettle, { signal });
  document.addEventListener(PAGE_SCROLLED, unsettle, { signal });
  const stopWatching = watchLayout(area, checkPlacement);
  unsettle();

  function stop() {
    listening.abort();
    stopWatching();
    clearTimeout(timer);
  }

  return { accepts, stop };
}

function measure(element: HTMLElement): Placement {
  const { top, left } = element.getBoundingClientRect();
  const pageHeight = document.documentElement.scrollHeight;
  const scrolledToEnd = pageHeight - innerHeight - scrollY < 2;
  return { top: top + scrollY, left: left + scrollX, pageHeight, scrolledToEnd };
}
