import { Icon, type IconName } from "./Icon";
import type { Route } from "./route";

const PLACES: { label: string; href: string; icon: IconName; views: Route["view"][] }[] = [
  { label: "Inbox", href: "#/", icon: "inbox", views: ["inbox", "ask"] },
  { label: "Sessions", href: "#/sessions", icon: "terminal", views: ["sessions", "new", "usage"] },
  { label: "Log", href: "#/log", icon: "log", views: ["log"] },
  { label: "Settings", href: "#/settings", icon: "settings", views: ["settings"] },
];

export function Navigation({ view, pending }: { view: Route["view"]; pending: number }) {
  return (
    <nav class="places" aria-label="Main">
      {PLACES.map(({ label, href, icon, views }) => (
        <a href={href} aria-current={views.includes(view) ? "page" : undefined}>
          <Icon name={icon} />
          {label} {icon === "inbox" && pending > 0 && <span class="badge">{pending}</span>}
        </a>
      ))}
    </nav>
  );
}
