const FILES = ["assets/core_bg-D9SglzhK.wasm","assets/engine-Co4mU9iI.js","assets/logo-DlgTl_pt.svg","assets/page-Crq4qoHW.js","assets/page-DhsMi4Rq.css","assets/painter-YJQDQYzf.js","icon-192.png","icon-512.png","manifest.webmanifest","supported.js"];
// The service worker. The build prepends FILES, the list of files to cache. Pages are network-first: the cache is
// used only if the server is unreachable.

const ROOT = new URL(self.registration.scope).pathname;
// The origin's other caches may be another site's.
const CACHE_PREFIX = `downstack ${ROOT} `;
const CACHE = CACHE_PREFIX + FILES.join(" ");
const NETWORK_TIMEOUT_MS = 4000;

self.addEventListener("install", (event) => {
  const cached = caches.open(CACHE).then((cache) => cache.addAll([ROOT, ...FILES]));
  event.waitUntil(cached.then(() => self.skipWaiting()));
});

self.addEventListener("activate", (event) => {
  const deleteOldCaches = (names) =>
    Promise.all(
      names
        .filter((name) => name.startsWith(CACHE_PREFIX) && name !== CACHE)
        .map((name) => caches.delete(name)),
    );
  event.waitUntil(
    caches
      .keys()
      .then(deleteOldCaches)
      .then(() => self.clients.claim()),
  );
});

const matchCache = (path) => caches.match(path, { cacheName: CACHE, ignoreVary: true });

/** The cached page serves paths of any depth, so its relative base is replaced with an absolute one. */
async function matchCachedPage() {
  const cached = await matchCache(ROOT);
  return (
    cached && new Response((await cached.text()).replace('<base href="./"', `<base href="${ROOT}"`), cached)
  );
}

async function fetchPage(request) {
  const networkResponse = fetch(request);
  const timeout = new Promise((resolve) => setTimeout(resolve, NETWORK_TIMEOUT_MS));
  const response = await Promise.race([networkResponse.catch(() => null), timeout]);
  // Status 502 and above comes from a proxy whose server is down.
  return response && response.status < 502 ? response : ((await matchCachedPage()) ?? networkResponse);
}

self.addEventListener("fetch", (event) => {
  const { pathname } = new URL(event.request.url);
  const name = pathname.slice(ROOT.length);
  if (FILES.includes(name)) {
    const [fromCache, fromNetwork] = [() => matchCache(pathname), () => fetch(event.request)];
    // An asset's name contains its content hash, so a cached one is never stale.
    const isImmutable = name.startsWith("assets/");
    event.respondWith(
      isImmutable ? fromCache().then((cached) => cached ?? fromNetwork()) : fromNetwork().catch(fromCache),
    );
  } else if (event.request.mode === "navigate" && !name.startsWith("api/")) {
    event.respondWith(fetchPage(event.request));
  }
});
