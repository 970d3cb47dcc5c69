// Runs before the client, in syntax that any browser can read.
// Listeners that take a signal came with Safari 15 and Chrome 90, the oldest that the client is built for.
var app = document.getElementById("app");
var isSupported = typeof WebAssembly === "object" && typeof AbortController === "function";
var controller = isSupported && new AbortController();
function markUnsupported() {
  isSupported = false;
}
if (controller) {
  app.addEventListener("probe", markUnsupported, { signal: controller.signal });
  controller.abort();
  app.dispatchEvent(new Event("probe"));
}
if (!isSupported) {
  app.setAttribute("data-is-unsupported", "true");
  app.textContent =
    "This browser is too old for Downstack, or has WebAssembly turned off. It needs Safari 15, Chrome 90, Firefox 91 or later.";
}
