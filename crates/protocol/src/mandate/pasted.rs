//! Chains as people paste them: wrapped, quoted, with a header's name, or as the JSON that carried them.

use serde_json::Value;

use super::Fault;
use super::chain::{Chain, check_size};
use crate::presentation::Presentation;

const PREFIXES: [&str; 3] = ["authorization:", "aroha-mandate:", "bearer"];
/// Zero-width space, soft hyphen and byte order mark.
const INVISIBLE: [char; 3] = ['\u{200b}', '\u{ad}', '\u{feff}'];
const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];

pub struct Pasted {
    pub chain: Chain,
    /// Set when the text was an `Aroha-Mandate` header.
    pub presentation: Option<Presentation>,
}

impl Pasted {
    pub fn read(text: &str) -> Result<Self, Fault> {
        check_size(text.len())?;
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.starts_with(['[', '{']) {
            let json =
                serde_json::from_str(text).map_err(|error| Fault::new(format!("the JSON is broken: {error}")))?;
            return Self::read_json(&json);
        }
        // Clean text, the bulk of what `--lines` reads, is not copied.
        let is_clean =
            text.starts_with("ey") && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte));
        let cleaned;
        let text = if is_clean {
            text
        } else {
            cleaned = clean(text);
            &cleaned
        };
        Chain::parse(text).map(|chain| Self { chain, presentation: None }).or_else(|fault| {
            let presentation = Presentation::parse(text).map_err(|_| fault)?;
            Ok(Self { chain: presentation.chain()?, presentation: Some(presentation) })
        })
    }

    /// A list of links, or an object with one: a run request, its `context.aroha`, or what `studioctl` prints.
    fn read_json(json: &Value) -> Result<Self, Fault> {
        let found =
            ["/context/aroha/chain", "/aroha/chain", "/chain", "/token", ""].iter().find_map(|at| json.pointer(at));
        let chain = match found {
            Some(Value::String(text)) => Chain::parse(text),
            Some(Value::Array(tokens)) if !tokens.is_empty() && tokens.iter().all(Value::is_string) => {
                Chain::from_tokens(&tokens.iter().filter_map(Value::as_str).collect::<Vec<_>>())
            }
            _ => Err(Fault::new("this JSON holds no mandate: paste a token, or an object with a \"chain\"")),
        };
        Ok(Self { chain: chain?, presentation: None })
    }
}

fn clean(text: &str) -> String {
    let is_noise = |letter: char| letter.is_whitespace() || INVISIBLE.contains(&letter) || QUOTES.contains(&letter);
    let joined: String = text.chars().filter(|letter| !is_noise(*letter)).collect();
    let bare = PREFIXES.iter().fold(joined.as_str(), |rest, prefix| match rest.split_at_checked(prefix.len()) {
        Some((head, tail)) if head.eq_ignore_ascii_case(prefix) => tail,
        _ => rest,
    });
    let links = bare.trim_end_matches([',', ';']).split('~').map(|link| link.trim_end_matches('='));
    links.collect::<Vec<_>>().join("~")
}
