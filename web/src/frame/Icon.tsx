const PATHS = {
  check: "m4.5 10.5 3.75 3.75L15.5 6",
  cross: "m5.5 5.5 9 9m0-9-9 9",
  dash: "M5.5 10h9",
  alert: "M10 5v6m0 3.75v.01",
  chevron: "m8 5.5 4.5 4.5L8 14.5",
  back: "M12.5 4 6.5 10l6 6",
  plus: "M10 4.5v11M4.5 10h11",
  up: "M10 15.5v-11M5.5 9 10 4.5 14.5 9",
  down: "M10 4.5v11M5.5 11l4.5 4.5 4.5-4.5",
  undo: "M7.5 4 4 7.5 7.5 11M4 7.5h8a4.25 4.25 0 0 1 0 8.5H8",
  stop: "M6 6h8v8H6z",
  file: "M5 3h6.5L15 6.5V17H5zm6.5 0v3.5H15",
  inbox: "M3 11l2-7h10l2 7v5H3zm0 0h4l1 2h4l1-2h4",
  terminal: "M3 4h14v12H3zm3.5 4 2 2-2 2m4.5 .5h2.5",
  log: "M7.5 5.5H17M7.5 10H17m-9.5 4.5H17M3.5 5.5h.01M3.5 10h.01m-.01 4.5h.01",
  settings: "M3 6.5h7m4 0h3m-14 7h3m4 0h7M14 6.5a2 2 0 1 1-4 0 2 2 0 0 1 4 0m-4 7a2 2 0 1 1-4 0 2 2 0 0 1 4 0",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
