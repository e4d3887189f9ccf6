//! Tokens, parsed into links but not yet verified.

use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use super::{Fault, Mandate, body, jwt};
use crate::{b64u, canonical, json};

pub const MAX_LINKS: usize = 8;
pub const MAX_TOKEN_BYTES: usize = 256 * 1024;

const TASK_PURPOSE: &str = "aroha.task-mandate/v2";

/// One to eight links, root first, all of one form and all spending or all task mandates.
#[derive(Clone, Debug)]
pub struct Chain {
    links: Vec<Link>,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub mandate: Mandate,
    pub form: Form,
    /// The exact text under the signature.
    pub signed: String,
    pub signature: String,
    /// The body as it arrived, unknown members included.
    pub body: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "TokenForm")]
pub enum Form {
    V2,
    Jwt,
    /// Read, never written.
    V1,
    /// From SDK 1.x. Read, never written, and never part of a longer chain.
    V1SnakeCase,
}

impl Chain {
    /// Reads a spending token, or task or JWT links joined by `~`, exactly as sent.
    pub fn parse(text: &str) -> Result<Self, Fault> {
        check_size(text.len())?;
        Self::from_tokens(&text.split('~').collect::<Vec<_>>())
    }

    /// Reads the list that `context.aroha.chain` carries.
    pub fn from_tokens(tokens: &[impl AsRef<str>]) -> Result<Self, Fault> {
        check_size(tokens.iter().map(|token| token.as_ref().len()).sum())?;
        check_length(tokens.len())?;
        let mut links = Vec::with_capacity(tokens.len());
        for (index, token) in tokens.iter().map(AsRef::as_ref).enumerate() {
            let locate = |fault: Fault| if tokens.len() > 1 { fault.in_link(index) } else { fault };
            if token.contains('.') {
                links.push(jwt::read(token).map_err(|fault| fault.in_link(index))?);
                continue;
            }
            let mut read = read_token(token).map_err(locate)?;
            if tokens.len() > 1 && read[0].mandate.limits.task.is_none() {
                return Err(locate(Fault::new("a spending token carries its own ancestors, and is not joined with ~")));
            }
            links.append(&mut read);
        }
        Self::new(links)
    }

    pub(super) fn new(links: Vec<Link>) -> Result<Self, Fault> {
        check_length(links.len())?;
        let family = |link: &Link| (link.form == Form::Jwt, link.mandate.limits.task.is_some());
        match links.iter().position(|link| family(link) != family(&links[0])) {
            Some(index) => {
                Err(Fault::new("a chain cannot mix JWT and JSON links, or spending and task ones").in_link(index))
            }
            None => Ok(Self { links }),
        }
    }

    pub fn links(&self) -> &[Link] {
        &self.links
    }

    pub fn mandates(&self) -> impl DoubleEndedIterator<Item = &Mandate> + ExactSizeIterator + Clone {
        self.links.iter().map(|link| &link.mandate)
    }

    pub fn root(&self) -> &Mandate {
        &self.links[0].mandate
    }

    pub fn leaf(&self) -> &Mandate {
        &self.links[self.links.len() - 1].mandate
    }

    /// The chain from the root down to the link at `index`.
    pub fn up_to(&self, index: usize) -> Self {
        Self { links: self.links[..=index].to_vec() }
    }

    /// What [`Chain::parse`] reads.
    pub fn text(&self) -> String {
        self.tokens().join("~")
    }

    /// A token for each link, except that a JSON spending chain is one token.
    pub fn tokens(&self) -> Vec<String> {
        let (leaf, ancestors) = self.links.split_last().expect("a chain has a link");
        if leaf.form == Form::Jwt {
            return self.links.iter().map(|link| format!("{}.{}", link.signed, link.signature)).collect();
        }
        if leaf.mandate.limits.task.is_some() {
            return self.links.iter().map(|link| b64u::encode(link.wire().to_string())).collect();
        }
        let mut token = leaf.wire();
        if leaf.form == Form::V2 {
            token["chain"] = ancestors.iter().map(Link::wire).collect();
        }
        vec![b64u::encode(token.to_string())]
    }
}

impl Link {
    /// Identifies what was signed, since one mandate has many token spellings.
    pub fn digest(&self) -> String {
        crate::sha256_hex(&self.signed)
    }

    fn wire(&self) -> Value {
        json!({"v": if self.form == Form::V2 { 2 } else { 1 }, "mandate": self.body, "signature": self.signature})
    }

    fn read(mut wire: Value, form: Form) -> Result<Self, Fault> {
        let Some(Value::String(signature)) = wire.get_mut("signature").map(Value::take) else {
            return Err(Fault::at("signature", "it is missing"));
        };
        let body = wire.get_mut("mandate").map(Value::take).unwrap_or_default();
        let mandate = if form == Form::V1SnakeCase { body::read_snake_case(&body) } else { body::read(&body) }?;
        let signed = match form {
            Form::V1 => canonical::legacy_js(&body),
            Form::V1SnakeCase => canonical::legacy_python(&body),
            _ => v2_signed_text(&mandate, &body),
        };
        Ok(Self { mandate, form, signed, signature, body })
    }
}

/// The wrapper's keys are written in order, which spares canonicalising a copy of the body.
pub(super) fn v2_signed_text(mandate: &Mandate, body: &Value) -> String {
    let body = canonical::jcs(body);
    match mandate.limits.task {
        Some(_) => format!(r#"{{"mandate":{body},"purpose":"{TASK_PURPOSE}","v":2}}"#),
        None => format!(r#"{{"mandate":{body},"v":2}}"#),
    }
}

pub(super) fn decode_object(text: &str) -> Result<Value, Fault> {
    let unreadable = |cause: &dyn std::fmt::Display| Fault::new(format!("this is not a whole mandate token: {cause}"));
    let bytes = b64u::decode(text).map_err(|_| unreadable(&"it is not base64url, or part of it is missing"))?;
    let value = json::parse_strict(&bytes).map_err(|error| unreadable(&format!("its JSON is broken ({error})")))?;
    if value.is_object() { Ok(value) } else { Err(unreadable(&"it does not hold a JSON object")) }
}

fn read_token(token: &str) -> Result<Vec<Link>, Fault> {
    let mut wire = decode_object(token)?;
    let form = match wire.get("v") {
        None => Form::V1,
        Some(version) => form_of(version)?,
    };
    let is_task = wire["mandate"].get("mandateType").is_some();
    let ancestors = match (form, wire.get_mut("chain").map(Value::take)) {
        (Form::V2, Some(Value::Array(ancestors))) if !is_task => ancestors,
        (Form::V2, _) if !is_task => return Err(Fault::at("chain", "a v2 spending token must list its ancestors")),
        (_, None) => Vec::new(),
        (_, Some(_)) => return Err(Fault::at("chain", "only a v2 spending token carries ancestors")),
    };
    check_length(ancestors.len() + 1)?;
    let snake_case = form == Form::V1 && wire["mandate"].get("mandate_tier").is_some();
    let leaf_form = if snake_case { Form::V1SnakeCase } else { form };
    let links = ancestors.into_iter().map(|link| (form_of(&link["v"]), link)).chain([(Ok(leaf_form), wire)]);
    let read = |(index, (form, link)): (usize, (Result<Form, Fault>, Value))| {
        form.and_then(|form| Link::read(link, form)).map_err(|fault| fault.in_link(index))
    };
    links.enumerate().map(read).collect()
}

fn form_of(version: &Value) -> Result<Form, Fault> {
    match version.as_f64() {
        Some(1.0) => Ok(Form::V1),
        Some(2.0) => Ok(Form::V2),
        _ => Err(Fault::at("v", format!("version {version} is not one that we read (1 or 2)"))),
    }
}

pub(super) fn check_size(bytes: usize) -> Result<(), Fault> {
    match bytes {
        0 => Err(Fault::new("the token is empty")),
        1..=MAX_TOKEN_BYTES => Ok(()),
        _ => Err(Fault::new(format!("the token is {bytes} bytes, over the limit of 256 KiB"))),
    }
}

fn check_length(links: usize) -> Result<(), Fault> {
    match links {
        1..=MAX_LINKS => Ok(()),
        _ => Err(Fault::new(format!("the chain has {links} links, and may have 1 to {MAX_LINKS}"))),
    }
}
