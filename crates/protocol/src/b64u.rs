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
