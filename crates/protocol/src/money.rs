//! Money, as whole micro-dollars.

use std::fmt;
use std::ops::{Add, Sub};

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Deserialize, Serialize, Serializer};
use ts_rs::TS;

const MICROS_PER_DOLLAR: i64 = 1_000_000;
const CURRENCY_SIGNS: [&str; 3] = ["USD", "US$", "$"];

/// Never negative. In JSON it is a number of dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, TS)]
#[serde(try_from = "f64")]
#[ts(type = "number")]
pub struct Usd(i64);

/// The decimal mark of the person's locale, which only matters for text such as `1,200`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum AmountError {
    #[error("{0:?} is not an amount in US dollars; write it like 1200.50")]
    Unreadable(String),
    #[error("{0} is negative, and an amount cannot be")]
    Negative(String),
    #[error("{0} is finer than a millionth of a dollar")]
    TooFine(String),
    #[error("{0} is more than the largest amount, about 9 billion dollars")]
    TooLarge(String),
    #[error("{text} is ambiguous where the comma is the decimal mark: write {whole} or {fraction}")]
    Ambiguous { text: String, whole: String, fraction: String },
}

impl Usd {
    pub const ZERO: Self = Self(0);
    pub const CENT: Self = Self(10_000);
    /// The most that every SDK can count exactly.
    pub const MAX: Self = Self((1 << 53) - 1);

    pub fn from_micros(micros: i64) -> Self {
        Self(micros.max(0))
    }

    pub fn micros(self) -> i64 {
        self.0
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / MICROS_PER_DOLLAR as f64
    }

    /// Reads an amount as people type it: `$1,200.50`, `1200`, `1.200,50`, `12 USD`.
    pub fn from_typed(text: &str, mark: DecimalMark) -> Result<Self, AmountError> {
        let text = text.trim();
        let upper = text.to_ascii_uppercase();
        let bare = CURRENCY_SIGNS.iter().fold(upper.as_str(), |rest, sign| {
            rest.strip_prefix(sign).or_else(|| rest.strip_suffix(sign)).unwrap_or(rest).trim()
        });
        if bare.starts_with(['-', '−', '(']) {
            return Err(AmountError::Negative(text.to_owned()));
        }
        let unreadable = || AmountError::Unreadable(text.to_owned());
        let (whole, fraction) = match bare.rfind(['.', ',']).map(|at| (&bare[..at], &bare[at..=at], &bare[at + 1..])) {
            None => (bare, ""),
            Some((head, separator, _)) if head.contains(separator) => (bare, ""),
            Some((head, separator, tail)) if tail.len() == 3 && is_leading_group(head) => match (mark, separator) {
                (DecimalMark::Point, ",") => (bare, ""),
                (DecimalMark::Point, _) => (head, tail),
                (DecimalMark::Comma, _) => {
                    let (whole, fraction) = (format!("{head}{tail}"), format!("{head}.{tail}0"));
                    return Err(AmountError::Ambiguous { text: text.to_owned(), whole, fraction });
                }
            },
            // Where the point is the decimal mark, `1,2000` is a slip in a large number, not a small one.
            Some((_, ",", tail)) if mark == DecimalMark::Point && tail.len() > 2 => return Err(unreadable()),
            Some((head, _, tail)) => (head, tail),
        };
        let whole = ungroup(whole).ok_or_else(unreadable)?;
        if !is_digits(fraction) || (whole.is_empty() && fraction.is_empty()) {
            return Err(unreadable());
        }
        let fraction = fraction.trim_end_matches('0');
        if fraction.len() > 6 {
            return Err(AmountError::TooFine(text.to_owned()));
        }
        let dollars = Decimal::from_str_exact(&format!("0{whole}.{fraction}0")).ok();
        let micros = dollars.and_then(|dollars| dollars.checked_mul(MICROS_PER_DOLLAR.into())?.to_i64());
        micros.map(Self).filter(|amount| *amount <= Self::MAX).ok_or_else(|| AmountError::TooLarge(text.to_owned()))
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_leading_group(text: &str) -> bool {
    (1..=3).contains(&text.len()) && is_digits(text) && !text.starts_with('0')
}

/// The digits of a whole number, which may be grouped in threes by one separator.
fn ungroup(text: &str) -> Option<String> {
    let separator = text.chars().find(|letter| ",. \u{a0}\u{202f}'_".contains(*letter));
    let groups: Vec<&str> = text.split(|letter| Some(letter) == separator).collect();
    let well_grouped = match groups.as_slice() {
        [only] => is_digits(only),
        [first, rest @ ..] => is_leading_group(first) && rest.iter().all(|group| group.len() == 3 && is_digits(group)),
        [] => false,
    };
    well_grouped.then(|| groups.concat())
}

/// Rounds as the SDK's ledger does.
impl TryFrom<f64> for Usd {
    type Error = AmountError;

    fn try_from(dollars: f64) -> Result<Self, AmountError> {
        let micros = (dollars * MICROS_PER_DOLLAR as f64 + 0.5).floor();
        if dollars.is_nan() {
            Err(AmountError::Unreadable(dollars.to_string()))
        } else if dollars < 0.0 {
            Err(AmountError::Negative(dollars.to_string()))
        } else if micros > Self::MAX.0 as f64 {
            Err(AmountError::TooLarge(format!("{dollars:e}")))
        } else {
            Ok(Self(micros as i64))
        }
    }
}

impl Serialize for Usd {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 % MICROS_PER_DOLLAR {
            0 => serializer.serialize_i64(self.0 / MICROS_PER_DOLLAR),
            _ => serializer.serialize_f64(self.dollars()),
        }
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

/// Stops at zero.
impl Sub for Usd {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::from_micros(self.0 - other.0)
    }
}

/// `$500`, `$1,200.50`, `$0.0004`. The text reads back as the same amount in every locale only without grouping,
/// which the alternate form (`{:#}`) leaves out.
impl fmt::Display for Usd {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let digits = (self.0 / MICROS_PER_DOLLAR).to_string();
        formatter.write_str("$")?;
        for (index, digit) in digits.char_indices() {
            let starts_group = index > 0 && (digits.len() - index).is_multiple_of(3) && !formatter.alternate();
            write!(formatter, "{}{digit}", if starts_group { "," } else { "" })?;
        }
        let fraction = format!("{:06}", self.0 % MICROS_PER_DOLLAR);
        match fraction.trim_end_matches('0') {
            "" => Ok(()),
            // Never three digits, which would look like a group.
            short if short.len() <= 2 => write!(formatter, ".{short:0<2}"),
            long => write!(formatter, ".{long:0<4}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn amounts_read_as_people_type_them() {
        for mark in [Point, Comma] {
            for text in ["$1,200.50", "1200.5", " 1.200,50 ", "1200,50", "1 200.50 USD", "US$1200.500000000"] {
                assert_eq!(Usd::from_typed(text, mark), Ok(Usd(1_200_500_000)), "{text}");
            }
            assert_eq!(Usd::from_typed("1,200,000", mark), Ok(Usd(1_200_000_000_000)));
            assert_eq!(Usd::from_typed("0.125", mark), Ok(Usd(125_000)));
            assert_eq!(Usd::from_typed(".5", mark), Ok(Usd(500_000)));
        }
        assert_eq!(Usd::from_typed("1,200", Point), Ok(Usd(1_200_000_000)));
    }

    #[test]
    fn doubtful_amounts_are_named() {
        assert!(matches!(Usd::from_typed("1,200", Comma), Err(AmountError::Ambiguous { .. })));
        assert!(matches!(Usd::from_typed("1.200", Comma), Err(AmountError::Ambiguous { .. })));
        assert!(matches!(Usd::from_typed("-$5", Point), Err(AmountError::Negative(_))));
        assert!(matches!(Usd::from_typed("0.0000001", Point), Err(AmountError::TooFine(_))));
        assert!(matches!(Usd::from_typed(&"9".repeat(40), Point), Err(AmountError::TooLarge(_))));
        for text in
            ["", "$", ".", "five", "€5", "1,20,0", "1e3", "1,2000", "1.2.3", "NaN", "1$2", "5USD0", "1,200.000,000"]
        {
            assert!(matches!(Usd::from_typed(text, Point), Err(AmountError::Unreadable(_))), "{text}");
        }
    }

    #[test]
    fn plain_text_reads_back_in_every_locale() {
        for micros in [0, 1, 1_125_000, 1_200_000_000, 199_990_000, Usd::MAX.0] {
            for mark in [Point, Comma] {
                assert_eq!(Usd::from_typed(&format!("{:#}", Usd(micros)), mark), Ok(Usd(micros)));
            }
        }
        assert_eq!(Usd(1_200_500_000).to_string(), "$1,200.50");
    }
}
