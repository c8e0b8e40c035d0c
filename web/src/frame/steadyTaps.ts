// Wherever news moves a link or a button, that one takes no tap for a moment. Cards have a stricter guard of their own.

const TARGETS = ":is(a, button):not(.card *, .xterm *)";
/** Longer than it takes to stop a finger that is already on its way. */
export const STEADY_AFTER_MS = 500;
/** What moves this soon after a press or a key is the person's own doing, and no surprise. */
const OWN_DOING_MS = 300;
/** A long diff has thousands of targets, and measuring them all would slow every change down. */
const MAX_TARGETS = 500;
const LEAST_MOVE_PX = 4;

interface Place {
  top: number;
  scrolled: number;
  timer?: ReturnType<typeof setTimeout>;
}

export function guardMovedTargets() {
  const places = new WeakMap<Element, Place>();
  let actedAt = 0;
  let isDue = false;

  function look() {
    isDue = false;
    const moved: [Element, Place][] = [];
    for (const target of [...document.querySelectorAll(TARGETS)].slice(0, MAX_TARGETS)) {
      const { top, height } = target.getBoundingClientRect();
      const before = places.get(target);
      const place = { ...before, top, scrolled: scrollY };
      if (height > 0) places.set(target, place);
      else places.delete(target);
      if (height > 0 && before && hasMoved(before, place)) moved.push([target, place]);
    }
    if (performance.now() - actedAt < OWN_DOING_MS) return;
    for (const [target, place] of moved) {
      target.toggleAttribute("data-moved", true);
      clearTimeout(place.timer);
      place.timer = setTimeout(() => target.removeAttribute("data-moved"), STEADY_AFTER_MS);
    }
  }

  function lookBeforePaint() {
    if (!isDue) requestAnimationFrame(look);
    isDue = true;
  }

  function noteAct() {
    actedAt = performance.now();
    lookBeforePaint();
  }

  new MutationObserver(lookBeforePaint).observe(document.body, { childList: true, characterData: true, subtree: true });
  for (const name of ["click", "input", "resize", "wheel", "touchmove"]) {
    addEventListener(name, noteAct, { capture: true, passive: true });
  }
}

/** Scrolling moves a target on the screen but not on the page, or the other way round if it is docked. */
function hasMoved(before: Place, now: Place): boolean {
  const onScreen = now.top - before.top;
  return Math.min(Math.abs(onScreen), Math.abs(onScreen + now.scrolled - before.scrolled)) >= LEAST_MOVE_PX;
}
