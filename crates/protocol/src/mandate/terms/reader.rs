//! Typed text, read into the values of a mandate.

use std::fmt::Display;

use super::{FieldProblem, Typed};
use crate::mandate::Quantity;
use crate::money::DecimalMark;
use crate::{Did, Timestamp, Usd};

/// Reads fields one by one and keeps every problem, so a form can show them all at once.
pub struct Reader {
    pub mark: DecimalMark,
    pub problems: Vec<FieldProblem>,
}

impl Reader {
    pub fn refuse(&mut self, field: &'static str, message: impl Display) {
        self.problems.push(FieldProblem::unreadable(field, message));
    }

    pub fn read<I, T, E: Display>(
        &mut self,
        field: &'static str,
        input: Option<I>,
        parse: impl FnOnce(I) -> Result<T, E>,
    ) -> Option<T> {
        parse(input?).map_err(|error| self.refuse(field, error)).ok()
    }

    pub fn amount(&mut self, field: &'static str, typed: &Option<Typed>) -> Option<Quantity> {
        let mark = self.mark;
        self.read(field, typed.as_ref(), |typed| typed.usd(mark)).map(Quantity::from)
    }

    pub fn count(&mut self, field: &'static str, typed: &Option<Typed>) -> Option<Quantity> {
        let mark = self.mark;
        self.read(field, typed.as_ref(), |typed| match typed.usd(mark).map(Usd::dollars) {
            Ok(count) if count.fract() == 0.0 => Ok(Quantity::from(count as u64)),
            _ => Err(format!("{} is not a whole number from 0 to 9000000000", serde_json::json!(typed))),
        })
    }

    pub fn text(&mut self, field: &'static str, text: &Option<String>) -> Option<String> {
        self.read(field, text.clone(), |text| match text.trim() {
            "" => Err("it cannot be blank; leave it out instead"),
            _ => Ok(text),
        })
    }

    pub fn time(&mut self, field: &'static str, text: &Option<String>) -> Option<Timestamp> {
        self.read(field, text.as_ref(), |text| text.trim().parse())
    }

    pub fn dids(&mut self, field: &'static str, texts: &Option<Vec<String>>) -> Option<Vec<Did>> {
        self.read(field, texts.as_ref(), |texts| texts.iter().map(|text| text.parse()).collect())
    }
}
