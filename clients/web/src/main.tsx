import { render } from "preact";
import { App } from "./App";
import init from "./generated/core";
import { loadSettings } from "./settings";
import { startUpdateChecks } from "./updates";

const root = document.getElementById("app") as HTMLElement;

// In an unsupported browser, `supported.js` has already shown an error.
if (!root.dataset.isUnsupported) {
  init().then(
    () => {
      loadSettings();
      root.textContent = "";
      render(<App />, root);
      startUpdateChecks();
    },
    () => {
      root.textContent = "Downstack could not be loaded. Check your connection and reload the page.";
    },
  );
}
