//! What a reply costs at list prices.

use genai::chat::PromptTokensDetails;
use genai_prices::{PriceRequest, Usage, UsageKey};
use protocol::Usd;

use super::{Provider, TokenUsage};

/// The price at the service that `api_root` belongs to, or else at the vendor whose API it imitates.
pub(super) fn cost(
    provider: Provider,
    api_root: &str,
    model: &str,
    tokens: TokenUsage,
    cache: PromptTokensDetails,
) -> Option<Usd> {
    let vendor = match provider {
        Provider::Anthropic | Provider::OpenAi => provider.name(),
        Provider::Gemini => "google",
        Provider::Ollama => return None,
    };
    let usage = Usage::from([
        (UsageKey::INPUT_TOKENS, tokens.input_tokens as f64),
        (UsageKey::OUTPUT_TOKENS, tokens.output_tokens as f64),
        (UsageKey::CACHE_READ_TOKENS, cache.cached_tokens.unwrap_or(0).into()),
        (UsageKey::CACHE_WRITE_TOKENS, cache.cache_creation_tokens.unwrap_or(0).into()),
    ]);
    let price = genai_prices::calculate(&PriceRequest::new(model, &usage).with_provider_api_url(api_root))
        .or_else(|_| genai_prices::calculate(&PriceRequest::new(model, &usage).with_provider_id(vendor)));
    // A model listed without prices comes out as zero, and a very small cost must not round to it.
    let dollars = Some(price.ok()?.total_price).filter(|dollars| *dollars > 0.0)?;
    Some(Usd::try_from(dollars).ok()?.max(Usd::from_micros(1)))
}
