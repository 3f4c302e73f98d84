//! Keeps the pages of other sites from reaching the server through a user's browser.

use std::net::IpAddr;

use http::header::{HOST, ORIGIN};
use http::uri::{Authority, Uri};

use super::Access;
use crate::env::Error;
use crate::script::excerpt;

/// Nobody can register a name with these endings.
const PRIVATE_ENDINGS: [&str; 2] = [".localhost", ".internal"];

pub fn check_site<B>(request: &http::Request<B>, access: &Access) -> Result<(), Error> {
    let (allowed_hosts, has_token) = (&access.flags.allow_host, access.token.is_some());
    let header = |name: &str| request.headers().get(name).map(http::HeaderValue::as_bytes);
    let named = header(HOST.as_str()).map(Authority::try_from).transpose();
    let host = named.map_err(|_| denial("the Host header is no host".into()))?;
    let host = request.uri().authority().or(host.as_ref());
    let is_allowed = |site: &Authority| {
        allowed_hosts.iter().any(|allowed| {
            allowed.host().eq_ignore_ascii_case(site.host())
                && allowed.port().is_none_or(|port| site.port() == Some(port))
        })
    };
    // Any site can point a name of its own at this machine. Its pages still lack the token.
    if let Some(host) = host.filter(|host| !has_token && is_public_name(host) && !is_allowed(host))
    {
        let name = excerpt(host.host().as_bytes());
        return Err(denial(format!(
            "this server is not {name}; if it is, start it with --allow-host {name}"
        )));
    }
    let is_foreign = match header(ORIGIN.as_str()).map(Uri::try_from) {
        Some(origin) => !origin.is_ok_and(|origin| {
            origin.scheme().is_some()
                && origin.authority().is_some_and(|site| Some(site) == host || is_allowed(site))
        }),
        // An image or a script has no Origin. A link that a person follows is welcome.
        None => {
            matches!(header("sec-fetch-site"), Some(b"cross-site" | b"same-site"))
                && header("sec-fetch-dest") != Some(b"document")
        }
    };
    if is_foreign {
        Err(denial("pages of other sites may not call this server".into()))
    } else {
        Ok(())
    }
}

fn is_public_name(host: &Authority) -> bool {
    let name = host.host().trim_matches(['[', ']']).to_ascii_lowercase();
    name.contains('.')
        && name.parse::<IpAddr>().is_err()
        && !PRIVATE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn denial(message: String) -> Error {
    tracing::warn!("denied a request from another site");
    metrics::counter!("dummy_snake_denials_total").increment(1);
    Error::Denied(message)
}
