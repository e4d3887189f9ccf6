//! Recognises secrets, and keeps them out of what a server says.

use std::cmp::Reverse;

use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Masking anything shorter would garble ordinary text.
const MIN_SECRET_LENGTH: usize = 6;
const SECRET_WORDS: [&str; 9] =
    ["key", "token", "secret", "password", "passwd", "passphrase", "credential", "authorization", "cookie"];
const SECRET_WHOLE_WORDS: [&str; 6] = ["auth", "pat", "pass", "pwd", "sig", "bearer"];
const HARMLESS_ENDINGS: [&str; 6] = ["path", "file", "dir", "limit", "tokens", "type"];
const TOKEN_PREFIXES: [&str; 12] =
    ["sk-", "sk_", "rk_", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "AIza", "eyJ"];

/// Judges a variable, header, flag or query parameter by its name and by the look of its value.
pub fn looks_secret(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let words: Vec<&str> = name.split(|character: char| !character.is_ascii_alphanumeric()).collect();
    let is_secret_word = |word: &&str| {
        SECRET_WHOLE_WORDS.contains(word)
            || SECRET_WORDS.iter().any(|secret| word.trim_end_matches('s').ends_with(secret.trim_end_matches('s')))
    };
    let by_name = words.iter().any(is_secret_word) && !HARMLESS_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let by_value = (value.len() >= 20 && TOKEN_PREFIXES.iter().any(|prefix| value.starts_with(prefix)))
        || value.contains("Bearer ")
        || url::Url::parse(value).is_ok_and(|url| url.password().is_some());
    !["", "true", "false"].contains(&value) && (by_name || by_value)
}

/// JSON text as Python writes it, with an escape for each UTF-16 unit that is not printable ASCII.
fn in_ascii(json: &str) -> String {
    let written = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(written).collect()
}

pub struct Mask(Vec<SecretString>);

impl Mask {
    /// Also covers the forms in which a server is likely to repeat a secret: a line of it, the token without its
    /// scheme, and escaped for JSON or a URL.
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let mut forms = Vec::new();
        for secret in secrets {
            let quoted = Value::from(secret).to_string();
            let escaped = &quoted[1..quoted.len() - 1];
            forms.extend([secret, escaped].into_iter().chain(secret.lines()).map(str::to_owned));
            forms.push(in_ascii(escaped));
            forms.extend(secret.strip_prefix("Bearer ").map(str::to_owned));
            forms.push(url::form_urlencoded::byte_serialize(secret.as_bytes()).collect());
        }
        forms.retain(|form| form.trim().len() >= MIN_SECRET_LENGTH);
        forms.sort_by_key(|form| Reverse(form.len()));
        forms.dedup();
        Self(forms.into_iter().map(SecretString::from).collect())
    }

    pub fn text(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret.expose_secret(), crate::MASKED))
    }

    /// Masks every text in `value`, however deep.
    pub fn within<T: Serialize + DeserializeOwned>(&self, value: T) -> serde_json::Result<T> {
        if self.0.is_empty() {
            return Ok(value);
        }
        serde_json::from_value(self.json(serde_json::to_value(value)?))
    }

    fn json(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.text(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.json(item)).collect(),
            Value::Object(members) => {
                members.into_iter().map(|(key, value)| (self.text(&key), self.json(value))).collect()
            }
            other => other,
        }
    }
}
