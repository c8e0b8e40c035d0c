import { scrollPage } from "../asks/layoutChanges";

const NEAR_END_PX = 80;
const OPEN_CARD = "[data-ask]:not([data-outcome])";

export function isNearEnd(): boolean {
  return document.documentElement.scrollHeight - innerHeight - scrollY < NEAR_END_PX;
}

/** Goes to the end, but never past the top of a card: what it asks is read before its buttons. */
export function scrollToEnd() {
  const { documentElement: root } = document;
  const card = document.querySelector(OPEN_CARD);
  const covered = Number.parseFloat(getComputedStyle(root).scrollPaddingTop);
  const cardTop = card ? card.getBoundingClientRect().top + scrollY - covered : Number.POSITIVE_INFINITY;
  scrollPage(Math.min(root.scrollHeight - innerHeight, cardTop));
}

/** Notes where the first open card in view is, or else the first entry. The returned function scrolls it back there. */
export function holdPlace(): () => void {
  const inView = (selector: string) =>
    [...document.querySelectorAll(selector)].find((it) => {
      const { top, bottom } = it.getBoundingClientRect();
      return bottom > 0 && top < innerHeight;
    });
  const entry = inView(OPEN_CARD) ?? inView("[data-entry]");
  const top = entry?.getBoundingClientRect().top ?? 0;
  return () => {
    if (entry?.isConnected) scrollPage(entry.getBoundingClientRect().top - top + scrollY);
  };
}
