//! The files that hold tokens, certificates and keys. An error names the file and never quotes it.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use tokio_rustls::rustls::pki_types::CertificateDer;
#[cfg(feature = "server")]
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;

use crate::env::Error;
use crate::script;

/// Several times a system's whole bundle of authorities.
const FILE_MAX_MIB: usize = 4;

pub fn unusable(path: &Path, reason: impl Display) -> Error {
    Error::Invalid(format!("{}: {reason}", script::printable(&path.to_string_lossy())))
}

pub fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    let (mut text, max_bytes) = (Vec::new(), FILE_MAX_MIB << 20);
    File::open(path)
        .and_then(|file| script::decoded(file).take(max_bytes as u64 + 1).read_to_end(&mut text))
        .map_err(|error| unusable(path, error))?;
    if text.len() > max_bytes {
        return Err(unusable(path, format!("more than {FILE_MAX_MIB} MiB is no credential")));
    }
    Ok(text)
}

/// At least one.
pub fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read_file(path)?).collect();
    found.ok().filter(|found| !found.is_empty()).ok_or_else(|| {
        unusable(path, "expected a PEM certificate, from BEGIN CERTIFICATE to END CERTIFICATE")
    })
}

#[cfg(feature = "server")]
pub fn read_key(path: &Path) -> Result<PrivateKeyDer<'static>, Error> {
    PrivateKeyDer::from_pem_slice(&read_file(path)?)
        .map_err(|_| unusable(path, "expected a PEM private key that has no passphrase"))
}
