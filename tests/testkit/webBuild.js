// The committed web client in server/web.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { repositoryRoot } from "./paths.js";

/** The files of the committed web client. */
export const WEB_BUILD_FILES = readdirSync(`${repositoryRoot}server/web`, { recursive: true }).filter(
  (name) => name.includes("."),
);
export const readWebBuildFile = (name) => readFileSync(`${repositoryRoot}server/web/${name}`);
export const measureGzippedSize = () =>
  WEB_BUILD_FILES.reduce((sum, name) => sum + gzipSync(readWebBuildFile(name)).length, 0);
/** The URLs from which a page imports the WebAssembly bindings and the painter. */
export const WEB_BUILD_MODULES = Object.fromEntries(
  ["engine", "painter"].map((module) => [
    module,
    `/${WEB_BUILD_FILES.find((name) => name.includes(`${module}-`))}`,
  ]),
);

/** The committed WebAssembly build, loaded outside a browser. */
export async function loadCommittedWasm() {
  const assetDirectory = `${repositoryRoot}server/web/assets`;
  const findAsset = (pattern) =>
    join(
      assetDirectory,
      readdirSync(assetDirectory).find((name) => pattern.test(name)),
    );
  const core = await import(pathToFileURL(findAsset(/^engine-.*\.js$/)));
  core.initSync({ module: readFileSync(findAsset(/\.wasm$/)) });
  return core;
}
