//! The browser client, embedded in the binary.

use std::collections::HashMap;
use std::io::Read;
use std::sync::LazyLock;

use axum::Router;
use axum::body::Bytes;
use axum::extract::Path;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, USER_AGENT, VARY,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, Uri};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use flate2::Compression;
use flate2::read::GzEncoder;

use super::ErrorResponse;
use super::error_response::make_not_found_error;
use super::extractors::AcceptsGzip;

/// The paths at which the web client is served.
pub const PAGES: [&str; 17] = [
    "/",
    "/account",
    "/admin",
    "/challenge/{id}",
    "/leaders",
    "/local",
    "/players/{id}",
    "/r/{code}",
    "/ranked",
    "/replay",
    "/replay/{id}",
    "/rules/{ruleset}",
    "/solo",
    "/t/{id}",
    "/t/{id}/overlay",
    "/tournaments",
    "/watch/{code}",
];

const BASE_CSP: &str =
    "default-src 'self'; object-src 'none'; base-uri 'self'; form-action 'none'; frame-ancestors 'self'";
const SCRIPT_CSP: &str = "script-src 'self' 'wasm-unsafe-eval'";
/// Before Safari 16 and Chrome 97 only `unsafe-eval` allows WebAssembly, and in Safari 15 `self` may not cover sockets.
const LEGACY_SCRIPT_CSP: &str = "script-src 'self' 'unsafe-eval'; connect-src 'self' ws: wss:";

/// Files whose names have no content hash, so browsers must revalidate them.
const UNHASHED_FILE_NAMES: [&str; 5] =
    ["worker.js", "supported.js", "manifest.webmanifest", "icon-192.png", "icon-512.png"];

#[derive(rust_embed::Embed)]
#[folder = "web"]
struct WebFiles;

/// Compressed once, so that many concurrent page loads take no CPU from running games.
static GZIPPED_FILES: LazyLock<HashMap<String, Bytes>> = LazyLock::new(|| {
    let compress_file = |name: &str| {
        let mut bytes = Vec::new();
        GzEncoder::new(&*WebFiles::get(name)?.data, Compression::default()).read_to_end(&mut bytes).ok()?;
        Some((name.to_owned(), bytes.into()))
    };
    WebFiles::iter().filter_map(|name| compress_file(&name)).collect()
});

pub fn create_routes() -> Router {
    let router = PAGES.into_iter().fold(Router::new(), |router, path| router.route(path, get(serve_index)));
    let router = UNHASHED_FILE_NAMES.into_iter().fold(router, |router, name| {
        router.route(
            &format!("/{name}"),
            get(async move |gzip: AcceptsGzip| serve_file(name, "no-cache", gzip)),
        )
    });
    router.route("/assets/{name}", get(serve_asset))
}

/// The `base` element is relative to the requested path, so it is correct under any prefix that a proxy strips.
async fn serve_index(uri: Uri, request_headers: HeaderMap) -> Result<Response, ErrorResponse> {
    let page = WebFiles::get("index.html").ok_or_else(make_not_found_error)?;
    let depth = uri.path().matches('/').skip(1).count();
    let base = format!(r#"<base href="./{}""#, "../".repeat(depth));
    let page = String::from_utf8_lossy(&page.data).replace(r#"<base href="./""#, &base);
    let user_agent =
        request_headers.get(USER_AGENT).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let policy =
        format!("{BASE_CSP}; {}", if needs_legacy_csp(user_agent) { LEGACY_SCRIPT_CSP } else { SCRIPT_CSP });
    let headers = [
        (CACHE_CONTROL, "no-cache"),
        (VARY, "user-agent"),
        (CONTENT_SECURITY_POLICY, &policy),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // A private room's code is in the page's address.
        (REFERRER_POLICY, "no-referrer"),
    ];
    Ok((headers, Html(page)).into_response())
}

/// Other iOS browsers do not report their Safari version, so they get the legacy policy.
fn needs_legacy_csp(user_agent: &str) -> bool {
    let parse_version =
        |prefix: &str| user_agent.split_once(prefix)?.1.split('.').next()?.parse::<u32>().ok();
    user_agent.contains("AppleWebKit/")
        && parse_version("Chrome/") < Some(97)
        && parse_version("Version/") < Some(16)
}

/// An asset's name contains a hash of its content, so it is immutable.
async fn serve_asset(Path(name): Path<String>, gzip: AcceptsGzip) -> Result<Response, ErrorResponse> {
    serve_file(&format!("assets/{name}"), "max-age=31536000, immutable", gzip)
}

fn serve_file(name: &str, cache_control: &'static str, gzip: AcceptsGzip) -> Result<Response, ErrorResponse> {
    let file = WebFiles::get(name).ok_or_else(make_not_found_error)?;
    let headers = [
        (CONTENT_TYPE, file.metadata.mimetype().to_owned()),
        (CACHE_CONTROL, cache_control.into()),
        (CONTENT_SECURITY_POLICY, BASE_CSP.into()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        (REFERRER_POLICY, "no-referrer".into()),
    ];
    let gzipped = gzip.0.then(|| GZIPPED_FILES.get(name).cloned()).flatten();
    let encoding_headers = AcceptsGzip(gzipped.is_some()).to_response_headers();
    Ok((headers, encoding_headers, gzipped.unwrap_or_else(|| file.data.into_owned().into())).into_response())
}
