//! The page's files, which are built into the binary.

use bytes::Bytes;
use http::Response;
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use http_body_util::Full;
use tonic::body::Body;

/// The page can reach only this server, and cannot turn a string into markup or code.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'; require-trusted-types-for 'script'";

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &files![
    "index.html",
    "style.css",
    "icon.svg",
    "board.js",
    "chart.js",
    "dom.js",
    "live.js",
    "main.js",
    "overview.js",
    "player.js",
    "pool.js",
    "server.js",
    "words.js",
    "workbench.js",
];

/// The empty name is the page itself.
pub fn find(name: &str) -> Option<Response<Body>> {
    let (page, others) = FILES.split_first()?;
    let (name, text) =
        if name.is_empty() { page } else { others.iter().find(|file| file.0 == name)? };
    let content_type = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let response = Response::builder()
        .header(CONTENT_TYPE, content_type)
        .header(CONTENT_SECURITY_POLICY, POLICY)
        .header(CACHE_CONTROL, "no-cache")
        .header(REFERRER_POLICY, "no-referrer")
        .header(X_CONTENT_TYPE_OPTIONS, "nosniff");
    response.body(Body::new(Full::new(Bytes::from_static(text.as_bytes())))).ok()
}
