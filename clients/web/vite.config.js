import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const resolvePath = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Prepends the list of files to cache to the service worker, so that it changes whenever a file hash does. */
const serviceWorker = {
  name: "service-worker",
  enforce: "post",
  generateBundle(_, bundle) {
    const assets = Object.keys(bundle).filter((name) => name.startsWith("assets/"));
    const files = [...assets, ...readdirSync(resolvePath("src/public"))].sort();
    const source = `const FILES = ${JSON.stringify(files)};\n${readFileSync(resolvePath("src/worker.js"), "utf8")}`;
    this.emitFile({ type: "asset", fileName: "worker.js", source });
  },
};

export default {
  root: resolvePath("src"),
  base: "./",
  plugins: [serviceWorker],
  build: {
    outDir: resolvePath("../../server/web"),
    emptyOutDir: true,
    target: ["chrome90", "safari15", "firefox91"],
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    rolldownOptions: {
      // Separate entries, so that tests can import the shipped WebAssembly glue and painter.
      input: {
        page: resolvePath("src/index.html"),
        engine: resolvePath("src/generated/core.js"),
        painter: resolvePath("src/game/painter.ts"),
      },
      preserveEntrySignatures: "allow-extension",
    },
  },
};
