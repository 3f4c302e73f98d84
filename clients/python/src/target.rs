use std::path::PathBuf;

use dummy_snake::client::{Connection, Target};
use dummy_snake::env::Error;
use dummy_snake::wire::Token;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

use crate::convert::{argument, detached, exception};
use crate::interrupts::interrupted;

pub fn connect(target: &Target) -> Result<Connection, Error> {
    Connection::open_interruptible(target, interrupted)
}

/// Raises unless the server, if there is one, can be reached from here.
#[pyfunction]
pub fn check_server(target: &Bound<PyAny>) -> PyResult<()> {
    let (py, target) = (target.py(), target_of(target)?);
    detached(py, || target.as_ref().map(connect).transpose().map(drop))
}

/// Reads what `dummy_snake.target.target_of` gives.
pub fn target_of(fields: &Bound<PyAny>) -> PyResult<Option<Target>> {
    if fields.is_none() {
        return Ok(None);
    }
    let address: String = field(fields, "address")?;
    let secret = fields.get_item("token")?.getattr_opt("secret")?;
    let secret: Option<String> = secret.map(|secret| argument("token", &secret)).transpose()?;
    let token_file: Option<PathBuf> = fields.get_item("token_file")?.extract()?;
    let tls_ca = fields.get_item("tls_ca")?.extract()?;
    let trusted_network = field(fields, "trusted_network")?;
    let recovery_secs: Option<f64> = field(fields, "recovery_secs")?;
    let under_way = fields.contains("under_way")?;
    let pool_name = if fields.contains("name")? { field(fields, "name")? } else { String::new() };
    let checked = || -> Result<Target, Error> {
        let token = match secret {
            Some(secret) => Some(secret.parse()?),
            None => Token::find(token_file.as_deref())?,
        };
        let recovery =
            recovery_secs.map_or(Ok(Target::DEFAULT_RECOVERY), Target::recovery_from_secs)?;
        Ok(Target {
            address: address.parse()?,
            token,
            tls_ca,
            trusted_network,
            recovery,
            under_way,
            pool_name,
        })
    };
    checked().map(Some).map_err(exception)
}

fn field<T: DeserializeOwned>(fields: &Bound<PyAny>, name: &str) -> PyResult<T> {
    argument(name, &fields.get_item(name)?)
}
