//! A server at a URL.

use std::collections::BTreeMap;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use transport::{Endpoint, EndpointError};
use url::{Position, Url};

use super::{McpError, McpLimits};

/// Unlike a base URL, a server's URL is used exactly as written, with its query and any trailing slash.
pub(super) struct ServerUrl {
    pub url: Url,
    pub origin: Endpoint,
}

impl ServerUrl {
    pub fn parse(text: &str) -> Result<Self, McpError> {
        let parts = Url::parse(text).map_err(EndpointError::from).and_then(|url| {
            let origin = url[..Position::BeforePath].parse()?;
            Ok(Self { url, origin })
        });
        parts.map_err(|error| McpError::Config(error.to_string()))
    }

    pub fn client(&self) -> Result<reqwest::Client, McpError> {
        self.origin.client().cloned().map_err(|error| McpError::Unreachable(error.to_string()))
    }
}

pub(super) fn transport_config(
    server: &ServerUrl,
    headers: &BTreeMap<String, String>,
    limits: &McpLimits,
) -> Result<StreamableHttpClientTransportConfig, McpError> {
    let mut config = StreamableHttpClientTransportConfig::with_uri(server.url.as_str())
        .max_json_response_size(limits.reply_bytes)
        .max_sse_event_size(limits.reply_bytes);
    for (name, value) in headers {
        let invalid = || McpError::Config(format!("the header {name:?} holds characters that a header cannot"));
        let mut value = HeaderValue::from_str(value.trim()).map_err(|_| invalid())?;
        value.set_sensitive(true);
        config.custom_headers.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
    }
    Ok(config)
}
