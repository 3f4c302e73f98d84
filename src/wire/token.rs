use std::fmt;
use std::path::Path;
use std::str::FromStr;

use http::HeaderValue;
use subtle::ConstantTimeEq;

use super::credentials::{read_file, unusable};
use crate::env::Error;

const SCHEME: &str = "Bearer ";
/// Well inside the 16 KiB that HTTP/2 stacks allow for all headers together.
const LENGTH_MAX: usize = 4096;

/// The secret that a server asks of its clients. Neither it nor its errors ever show its text.
#[derive(Clone)]
pub struct Token {
    header: HeaderValue,
}

impl Token {
    /// The environment variable that servers and clients read.
    pub const VARIABLE: &str = "DUMMY_SNAKE_TOKEN";

    /// The token in `file`, or else the one in [`Self::VARIABLE`], if that is set.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the file cannot be read, or what is found is no valid token.
    pub fn find(file: Option<&Path>) -> Result<Option<Self>, Error> {
        file.map(Self::from_file).or_else(Self::from_environment).transpose()
    }

    /// # Errors
    /// [`Error::Invalid`] if the file cannot be read, or holds no valid token.
    pub fn from_file(path: &Path) -> Result<Self, Error> {
        Self::new(&read_file(path)?).map_err(|error| unusable(path, error))
    }

    fn from_environment() -> Option<Result<Self, Error>> {
        let token = Self::new(std::env::var_os(Self::VARIABLE)?.as_encoded_bytes());
        Some(token.map_err(|error| Error::Invalid(format!("{}: {error}", Self::VARIABLE))))
    }

    fn new(text: &[u8]) -> Result<Self, Error> {
        let text = text.trim_ascii();
        if text.is_empty() {
            return Err(Error::Invalid("the token is empty".into()));
        }
        if text.len() > LENGTH_MAX || !text.iter().all(u8::is_ascii_graphic) {
            return Err(Error::Invalid(format!(
                "a token must be one word of at most {LENGTH_MAX} printable ASCII characters"
            )));
        }
        let mut header = HeaderValue::from_bytes(&[SCHEME.as_bytes(), text].concat())
            .expect("printable ASCII is a valid header value");
        header.set_sensitive(true);
        Ok(Self { header })
    }

    /// The value of the `authorization` header, marked as sensitive.
    #[cfg(feature = "client")]
    pub(crate) fn header(&self) -> &HeaderValue {
        &self.header
    }

    /// Whether an `authorization` header holds this token. The time taken does not depend on how
    /// much of it is right.
    pub(crate) fn matches(&self, header: &HeaderValue) -> bool {
        let secret = &self.header.as_bytes()[SCHEME.len()..];
        header.as_bytes().split_at_checked(SCHEME.len()).is_some_and(|(scheme, offered)| {
            scheme.eq_ignore_ascii_case(SCHEME.as_bytes()) && offered.ct_eq(secret).into()
        })
    }
}

/// Space around the text is dropped.
impl FromStr for Token {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::new(text.trim_start_matches('\u{feff}').as_bytes())
    }
}

impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        self.matches(&other.header)
    }
}

impl Eq for Token {}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(hidden)")
    }
}
