import { effect, signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { account } from "../api/session";
import logo from "../logo.svg";
import { Link } from "../router";
import { SettingsDialog } from "./settings/SettingsDialog";

const pageTitle = signal("Downstack");
/** Overrides the document title while it is not empty. */
export const urgentTitle = signal("");
effect(() => {
  document.title = urgentTitle.value || pageTitle.value;
});

interface PageLayoutProps {
  title?: string;
  detail?: string;
  /** Shown at the right of the top bar. */
  tools?: ComponentChildren;
  /** Whether the page is a game, which fills the window and does not scroll. */
  isGame?: boolean;
  onOpenSettings?: () => void;
  children: ComponentChildren;
}

export function PageLayout(props: PageLayoutProps) {
  const [showsSettings, setShowsSettings] = useState(false);
  useLayoutEffect(() => {
    pageTitle.value = props.title ? `${props.title} · Downstack` : "Downstack";
  }, [props.title]);
  const openSettings = () => {
    props.onOpenSettings?.();
    setShowsSettings(true);
  };
  return (
    <div class={props.isGame ? "frame is-game" : "frame"}>
      <header class="bar">
        <Link to="/" class="brand">
          <img src={logo} alt="" width="26" height="26" />
          <span>Downstack</span>
        </Link>
        <div class="bar-title">
          {props.title && <h1>{props.title}</h1>}
          {props.detail && <span>{props.detail}</span>}
        </div>
        {props.tools}
        <button type="button" class="quiet" onClick={openSettings}>
          Settings
        </button>
        {!props.isGame && (
          <Link
            to={account.value ? `/players/${account.value.id}` : "/account"}
            class="button quiet own-link"
          >
            {account.value?.name ?? "Sign in"}
          </Link>
        )}
      </header>
      {props.children}
      {showsSettings && <SettingsDialog onClose={() => setShowsSettings(false)} />}
    </div>
  );
}
