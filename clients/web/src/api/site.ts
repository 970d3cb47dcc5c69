// The server's base URL, from the document's <base>. Behind a proxy it may have a path prefix.

const base = document.querySelector("base") as HTMLBaseElement;
const root = new URL(base.href);
// Make it absolute, so that it does not change with navigation.
base.href = root.href;

/** The path prefix of every server route: empty, or such as `/play`. */
export const prefix = root.pathname.slice(0, -1);
export const siteUrl = root.origin + prefix;
