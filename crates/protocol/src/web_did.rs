//! `did:aroha-web`: a key counts only where a document served over HTTPS and a DNS record agree on it.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use url::{Host, Url};

use crate::canonical::jcs;
use crate::did::WEB_PREFIX;
use crate::did_document::{self, DidDocument, DocumentError};
use crate::{Did, PublicKey, Timestamp, sha256_hex};

/// Unversioned rotation records do not sign their `trustAfter`, so it cannot shorten this.
const UNVERSIONED_COOL_DOWN: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WebDidError {
    #[error("{0} is not a did:aroha-web DID")]
    Method(Did),
    #[error("{0:?} is not a host name; a web DID cannot use an IP address or a port")]
    Domain(String),
    #[error("{0:?} is not a web DID's path: its parts use only a-z, 0-9 and -")]
    Path(String),
    #[error(transparent)]
    Document(#[from] DocumentError),
    #[error("the DID document's keyCommitmentHash does not match its first key")]
    Commitment,
    #[error("record {index} of the DID document's key history {cause}")]
    History { index: usize, cause: &'static str },
    #[error("no TXT record at {0} names this key of the DID document")]
    NotInDns(String),
}

#[derive(Clone, Debug)]
pub struct WebDid {
    did: Did,
    domain: String,
    path: String,
    document_url: Url,
}

/// A document that DNS vouches for, and the keys it has at one moment.
#[derive(Clone, Debug)]
pub struct WebKeys {
    document: DidDocument,
    first_method: Vec<PublicKey>,
    hashes_in_dns: Vec<String>,
    dns_name: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct WebMembers {
    key_commitment_hash: Option<String>,
    key_history: Option<Vec<Record>>,
}

/// Times stay text, because the signature covers their spelling.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    v: Option<f64>,
    did: Option<String>,
    rotated_at: String,
    trust_after: Option<String>,
    predecessor_key: String,
    new_key_hash: String,
    predecessor_signature: String,
}

/// A record whose signature holds.
struct Rotation {
    predecessor: PublicKey,
    rotated_at: Timestamp,
    trust_after: Timestamp,
}

impl WebDid {
    pub fn new(did: &Did) -> Result<Self, WebDidError> {
        let name = did.as_str().strip_prefix(WEB_PREFIX).ok_or_else(|| WebDidError::Method(did.clone()))?;
        let (domain, path) = name.split_once(':').unwrap_or((name, "agent"));
        let (domain, path) = (domain.to_ascii_lowercase(), path.replace(':', "/"));
        if !path.split('/').all(is_lower_case_word) {
            return Err(WebDidError::Path(path));
        }
        let is_label = |label: &str| is_lower_case_word(label) && label.len() <= 63 && label.trim_matches('-') == label;
        // The URL parser knows every spelling of an IP address, such as `0x7f.1`.
        let document_url = Url::parse(&format!("https://{domain}/.well-known/aroha/agents/{path}/did.json"))
            .ok()
            .filter(|url| matches!(url.host(), Some(Host::Domain(_))))
            .filter(|_| domain.len() <= 253 && domain.split('.').all(is_label))
            .ok_or_else(|| WebDidError::Domain(domain.clone()))?;
        Ok(Self { did: did.clone(), domain, path, document_url })
    }

    /// Fetch it without following redirects, and no further than [`did_document::MAX_DOCUMENT_BYTES`].
    pub fn document_url(&self) -> &Url {
        &self.document_url
    }

    /// The name whose TXT records commit to keys.
    pub fn dns_name(&self) -> String {
        format!("_aroha.{}", self.domain)
    }

    /// Each of `txt_records` is one whole record, with its strings joined.
    pub fn accepted_keys(
        &self,
        document: &[u8],
        txt_records: &[String],
        now: Timestamp,
    ) -> Result<WebKeys, WebDidError> {
        let document = DidDocument::parse(&self.did, document)?;
        let web: WebMembers = document.0.aroha_web.as_ref().map(did_document::read).transpose()?.unwrap_or_default();
        let listed = &document.method(None)?.1.public_key_multibase;
        let listed = PublicKey::from_multibase(listed).map_err(DocumentError::from)?;
        if web.key_commitment_hash.is_some_and(|hash| hash != key_hash(&listed)) {
            return Err(WebDidError::Commitment);
        }
        let rotations = self.check_history(listed, &web.key_history.unwrap_or_default())?;
        let hashes_in_dns: Vec<_> = txt_records.iter().filter_map(|record| self.committed_hash(record)).collect();

        // Newest first, so rotation `n` replaced key `n + 1` with key `n`.
        let keys: Vec<_> = [listed].into_iter().chain(rotations.iter().map(|rotation| rotation.predecessor)).collect();
        let anchor = keys.iter().position(|key| hashes_in_dns.contains(&key_hash(key)));
        let first_method = match anchor.ok_or_else(|| WebDidError::NotInDns(self.dns_name()))? {
            0 => {
                let cooling = rotations.first().filter(|rotation| now < rotation.trust_after);
                [listed].into_iter().chain(cooling.map(|rotation| rotation.predecessor)).collect()
            }
            anchor => {
                let settled = rotations[..anchor].iter().rev().take_while(|rotation| now >= rotation.trust_after);
                vec![keys[anchor - settled.count()]]
            }
        };
        Ok(WebKeys { document, first_method, hashes_in_dns, dns_name: self.dns_name() })
    }

    fn check_history(&self, listed: PublicKey, records: &[Record]) -> Result<Vec<Rotation>, WebDidError> {
        let mut rotations: Vec<Rotation> = Vec::new();
        for (index, record) in records.iter().enumerate() {
            let broken = |cause| WebDidError::History { index, cause };
            let (rotation, newer) = (record.check(&self.did).map_err(broken)?, rotations.last());
            if record.new_key_hash != key_hash(newer.map_or(&listed, |newer| &newer.predecessor)) {
                return Err(broken("does not lead to the next newer key"));
            }
            if newer.is_some_and(|newer| rotation.rotated_at > newer.rotated_at) {
                return Err(broken("is newer than the record above it"));
            }
            rotations.push(rotation);
        }
        Ok(rotations)
    }

    fn committed_hash(&self, record: &str) -> Option<String> {
        let field = |name: &str| {
            let mut fields = record.split(';').filter_map(|field| field.split_once('='));
            fields.rfind(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
        };
        let ours = field("v")? == "aroha1" && field("path")? == self.path;
        field("keyhash").filter(|_| ours).map(str::to_owned)
    }
}

impl WebKeys {
    /// The keys that may have made a proof naming `method`: newest first, and at least one. There are two while a
    /// rotation cools down.
    pub fn for_method(&self, method: Option<&str>) -> Result<Vec<PublicKey>, WebDidError> {
        let (index, method) = self.document.method(method)?;
        if index > 0 {
            let key = self.document.usable_key(&method.public_key_multibase)?;
            let named = self.hashes_in_dns.contains(&key_hash(&key));
            return if named { Ok(vec![key]) } else { Err(WebDidError::NotInDns(self.dns_name.clone())) };
        }
        let (usable, revoked): (Vec<_>, Vec<_>) =
            self.first_method.iter().map(|key| self.document.usable_key(&key.multibase())).partition(Result::is_ok);
        let outcomes = if usable.is_empty() { revoked } else { usable };
        Ok(outcomes.into_iter().collect::<Result<_, _>>()?)
    }
}

impl Record {
    fn check(&self, did: &Did) -> Result<Rotation, &'static str> {
        let predecessor = PublicKey::from_multibase(&self.predecessor_key).map_err(|_| "has an unusable key")?;
        let rotated_at: Timestamp = self.rotated_at.parse().map_err(|_| "has an unreadable rotatedAt")?;
        let stated = self.trust_after.as_deref().and_then(|text| text.parse::<Timestamp>().ok());
        let (signed, trust_after) = match self.v {
            None => {
                let earliest = rotated_at + UNVERSIONED_COOL_DOWN;
                let signed = format!("{}{}{}", self.predecessor_key, self.new_key_hash, self.rotated_at);
                (signed, stated.map_or(earliest, |stated| stated.max(earliest)))
            }
            Some(2.0) if self.did.as_deref() != Some(did.as_str()) => return Err("was signed for another DID"),
            Some(2.0) => {
                let signed = json!({
                    "v": 2,
                    "did": did,
                    "rotatedAt": self.rotated_at,
                    "trustAfter": self.trust_after,
                    "predecessorKey": self.predecessor_key,
                    "newKeyHash": self.new_key_hash,
                });
                (jcs(&signed), stated.ok_or("has an unreadable trustAfter")?)
            }
            Some(_) => return Err("has an unknown version"),
        };
        if !predecessor.verifies(signed, &self.predecessor_signature) {
            return Err("is not signed by the key that it replaces");
        }
        Ok(Rotation { predecessor, rotated_at, trust_after })
    }
}

fn key_hash(key: &PublicKey) -> String {
    sha256_hex(key.as_bytes())
}

fn is_lower_case_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
