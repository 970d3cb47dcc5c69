// What the end-to-end tests and the benchmarks share.
export * from "./browser.js";
export * from "./paths.js";
export * from "./proxy.js";
export * from "./server.js";
export * from "./wait.js";
export * from "./webBuild.js";
