// xterm.js scrolls only for a wheel, so this does it for a finger.

import type { Terminal } from "@xterm/xterm";

/** How much of its speed a flick keeps after each millisecond, and the speed in pixels at which it ends. */
const FRICTION = 0.997;
const LEAST_SPEED = 0.1;
/** A finger that rested this long before it lifted was no flick. */
const REST_MS = 80;

/** Makes a swipe up or down move through the terminal's history. One to the side is left to the browser. */
export function followSwipes(element: HTMLElement, terminal: Terminal) {
  let last = { x: 0, y: 0, at: 0 };
  let isVertical: boolean | undefined;
  let speed = 0;
  let owedRows = 0;
  let frame = 0;

  /** A positive distance leads to newer output. A screen taller than the window is part of the way. */
  function travel(distance: number) {
    const { active } = terminal.buffer;
    const pageBefore = scrollY;
    const isAtEnd = active.viewportY === active.baseY;
    if (distance < 0 || isAtEnd) scrollBy(0, distance);
    if (scrollY !== pageBefore) return;
    owedRows += distance / (element.offsetHeight / terminal.rows);
    const rows = Math.trunc(owedRows);
    owedRows -= rows;
    if (active.type === "normal") terminal.scrollLines(rows);
    // A full-screen program keeps its own history. Unless it takes the wheel, xterm.js would send it arrow keys.
    else if (["vt200", "drag", "any"].includes(terminal.modes.mouseTrackingMode)) turnWheel(rows);
  }

  function turnWheel(rows: number) {
    const turn = { deltaY: Math.sign(rows), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX: last.x, clientY: last.y };
    for (let row = 0; row < Math.abs(rows); row++) terminal.element?.dispatchEvent(new WheelEvent("wheel", turn));
  }

  function coast(since: number) {
    frame = requestAnimationFrame(() => {
      const now = performance.now();
      speed *= FRICTION ** (now - since);
      if (Math.abs(speed) < LEAST_SPEED || !element.isConnected) return;
      travel(speed * (now - since));
      coast(now);
    });
  }

  function begin({ touches, timeStamp }: TouchEvent) {
    cancelAnimationFrame(frame);
    last = { x: touches[0]?.clientX ?? 0, y: touches[0]?.clientY ?? 0, at: timeStamp };
    // Two fingers zoom.
    isVertical = touches.length > 1 ? false : undefined;
  }

  function move(event: TouchEvent) {
    const { clientX: x = last.x, clientY: y = last.y } = event.touches[0] ?? {};
    isVertical ??= Math.abs(y - last.y) > Math.abs(x - last.x);
    if (!isVertical) return;
    event.preventDefault();
    speed = (last.y - y) / Math.max(1, event.timeStamp - last.at);
    travel(last.y - y);
    last = { x, y, at: event.timeStamp };
  }

  element.addEventListener("touchstart", begin, { passive: true });
  element.addEventListener("touchmove", move, { passive: false });
  element.addEventListener("touchend", ({ timeStamp }) => {
    if (isVertical && timeStamp - last.at < REST_MS) coast(performance.now());
  });
}
