//! Base64url as Aroha writes it: no padding, and nothing outside the alphabet.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

pub use base64::DecodeError;

pub fn encode(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

pub fn decode(text: &str) -> Result<Vec<u8>, DecodeError> {
    URL_SAFE_NO_PAD.decode(text)
}

/// Either base64 alphabet, padded or not, as keys arrive.
pub(crate) fn decode_any(text: &str) -> Result<Vec<u8>, DecodeError> {
    decode(&text.trim_end_matches('=').replace('+', "-").replace('/', "_"))
}
