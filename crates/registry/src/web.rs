//! The keys of a `did:aroha-web` DID, from its HTTPS document and its DNS records.

use std::time::Duration;

use async_trait::async_trait;
use hickory_resolver::TokioResolver;
use hickory_resolver::net::NetError as DnsError;
use hickory_resolver::proto::rr::RData;
use protocol::did_document::MAX_DOCUMENT_BYTES;
use protocol::web_did::{WebDid, WebDidError};
use protocol::{Did, PublicKey, Timestamp};
use reqwest::Method;
use transport::net::read_limited;
use transport::{Endpoint, EndpointError, NetError};
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum WebKeyError {
    #[error(transparent)]
    Rules(#[from] WebDidError),
    #[error(transparent)]
    Endpoint(#[from] EndpointError),
    #[error(transparent)]
    Net(#[from] NetError),
    #[error("the DID's document is not served: its host answered {0}")]
    Status(u16),
    #[error("cannot read the DID's DNS records: {0}")]
    Dns(#[from] DnsError),
}

/// Where the two halves of a web DID come from.
#[async_trait]
pub trait WebSources: Send + Sync {
    async fn document(&self, url: &Url) -> Result<Vec<u8>, WebKeyError>;
    /// Each record with its strings joined.
    async fn txt_records(&self, name: &str) -> Result<Vec<String>, WebKeyError>;
}

/// The keys that may sign for `did` now: one, or two while a rotation cools down.
pub async fn web_keys(did: &Did, sources: &dyn WebSources, now: Timestamp) -> Result<Vec<PublicKey>, WebKeyError> {
    let web = WebDid::new(did)?;
    let dns_name = web.dns_name();
    let fetching = async { tokio::try_join!(sources.document(web.document_url()), sources.txt_records(&dns_name)) };
    let (document, records) = tokio::time::timeout(TIMEOUT, fetching).await.map_err(|_| NetError::TimedOut)??;
    Ok(web.accepted_keys(&document, &records, now)?.for_method(None)?)
}

/// HTTPS to public addresses only, since a stranger chooses the DID, and the system's DNS servers.
pub struct Internet;

#[async_trait]
impl WebSources for Internet {
    async fn document(&self, url: &Url) -> Result<Vec<u8>, WebKeyError> {
        let host = Endpoint::public(&url.origin().ascii_serialization())?;
        let response = host.request(Method::GET, url.path())?.send().await.map_err(NetError::from)?;
        if !response.status().is_success() {
            return Err(WebKeyError::Status(response.status().as_u16()));
        }
        Ok(read_limited(response, MAX_DOCUMENT_BYTES).await?)
    }

    async fn txt_records(&self, name: &str) -> Result<Vec<String>, WebKeyError> {
        txt_records(&TokioResolver::builder_tokio()?.build()?, name).await
    }
}

async fn txt_records(resolver: &TokioResolver, name: &str) -> Result<Vec<String>, WebKeyError> {
    // The final dot keeps this machine's search domains from answering for the name.
    let found = match resolver.txt_lookup(format!("{name}.")).await {
        Err(error) if error.is_no_records_found() => return Ok(Vec::new()),
        found => found?,
    };
    let texts = found.answers().iter().filter_map(|record| match &record.data {
        RData::TXT(text) => Some(String::from_utf8_lossy(&text.txt_data.concat()).into_owned()),
        _ => None,
    });
    Ok(texts.collect())
}

#[cfg(test)]
mod tests {
    use hickory_resolver::config::{NameServerConfig, ResolverConfig};
    use hickory_resolver::proto::op::{Message, ResponseCode};
    use hickory_resolver::proto::rr::{Record, rdata::TXT};
    use tokio::net::UdpSocket;

    use super::*;

    /// A resolver whose only server is on loopback and knows one name.
    async fn resolver(known: &'static str, strings: [&'static str; 2]) -> TokioResolver {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let mut server = NameServerConfig::udp(socket.local_addr().unwrap().ip());
        server.connections[0].port = socket.local_addr().unwrap().port();
        tokio::spawn(async move {
            let mut packet = [0; 4096];
            while let Ok((length, peer)) = socket.recv_from(&mut packet).await {
                let mut reply = Message::from_vec(&packet[..length]).unwrap().into_response();
                let name = reply.queries[0].name().clone();
                if name.to_ascii() == known {
                    let text = TXT::try_new(strings.into_iter().map(str::as_bytes)).unwrap();
                    reply.add_answer(Record::from_rdata(name, 60, RData::TXT(text)));
                } else {
                    reply.metadata.response_code = ResponseCode::NXDomain;
                }
                socket.send_to(&reply.to_vec().unwrap(), peer).await.unwrap();
            }
        });
        let config = ResolverConfig::from_parts(None, Vec::new(), vec![server]);
        TokioResolver::builder_with_config(config, Default::default()).build().unwrap()
    }

    #[tokio::test]
    async fn txt_strings_are_joined_and_an_absent_name_has_no_records() {
        let resolver = resolver("_aroha.shop.example.", ["v=aroha1; path=", "agent"]).await;
        assert_eq!(txt_records(&resolver, "_aroha.shop.example").await.unwrap(), ["v=aroha1; path=agent"]);
        assert!(txt_records(&resolver, "_aroha.other.example").await.unwrap().is_empty());
    }
}
