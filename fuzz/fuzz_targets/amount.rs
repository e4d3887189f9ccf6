#![no_main]

use protocol::Usd;
use protocol::money::DecimalMark::{Comma, Point};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let read = [Point, Comma].map(|mark| Usd::from_typed(text, mark));
    if let [Ok(by_point), Ok(by_comma)] = read {
        assert_eq!(by_point, by_comma, "the locale may refuse an amount, and never change it");
    }
    for amount in read.into_iter().flatten() {
        assert_eq!(Usd::from_typed(&amount.to_string(), Point), Ok(amount));
        assert_eq!(Usd::from_typed(&format!("{amount:#}"), Comma), Ok(amount));
    }
});
