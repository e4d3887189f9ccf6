//! The ways in which one field can be narrower than another.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt::Display;
use std::hash::Hash;

use super::Change;

pub struct Comparison {
    pub changes: Vec<Change>,
    keeps_narrowings: bool,
}

impl Comparison {
    pub fn of_everything() -> Self {
        Self { changes: Vec::new(), keeps_narrowings: true }
    }

    pub fn of_widenings() -> Self {
        Self { changes: Vec::new(), keeps_narrowings: false }
    }

    fn keeps(&self, widens: bool) -> bool {
        widens || self.keeps_narrowings
    }

    pub fn note(&mut self, field: &'static str, parent: impl Display, child: impl Display, widens: bool) {
        if self.keeps(widens) {
            self.changes.push(Change { field, parent: parent.to_string(), child: child.to_string(), widens });
        }
    }

    /// `order` places the child against the parent: less is narrower, and greater or incomparable is wider.
    /// Unset is the widest of all.
    pub fn compare<T, S: Display>(
        &mut self,
        field: &'static str,
        parent: Option<T>,
        child: Option<T>,
        show: impl Fn(T) -> S,
        order: impl Fn(&T, &T) -> Option<Ordering>,
    ) {
        let order = match (&parent, &child) {
            (None, None) => return,
            (None, Some(_)) => Some(Ordering::Less),
            (Some(_), None) => None,
            (Some(parent), Some(child)) => order(parent, child),
        };
        let widens = order != Some(Ordering::Less);
        if order != Some(Ordering::Equal) && self.keeps(widens) {
            self.note(field, or_unlimited(parent.map(&show)), or_unlimited(child.map(&show)), widens);
        }
    }

    pub fn at_most<T: PartialOrd, S: Display>(
        &mut self,
        field: &'static str,
        parent: Option<T>,
        child: Option<T>,
        show: impl Fn(T) -> S,
    ) {
        self.compare(field, parent, child, show, |parent, child| child.partial_cmp(parent));
    }

    pub fn equal<T: PartialEq + Display>(&mut self, field: &'static str, parent: Option<T>, child: Option<T>) {
        self.compare(field, parent, child, |value| value, |parent, child| (parent == child).then_some(Ordering::Equal));
    }

    pub fn subset<T: Eq + Hash + Display>(&mut self, field: &'static str, parent: Option<&[T]>, child: Option<&[T]>) {
        if parent != child {
            self.compare(field, parent, child, list, |parent, child| inclusion(child.iter(), parent.iter()));
        }
    }

    pub fn superset(&mut self, field: &'static str, parent: Vec<&String>, child: &[String]) {
        let order = inclusion(parent.iter().copied(), child.iter());
        if order != Some(Ordering::Equal) && self.keeps(order.is_none()) {
            self.note(field, list(&parent), list(child), order.is_none());
        }
    }
}

/// `Less` for a proper subset, and `None` if `inner` has anything that `outer` lacks.
fn inclusion<T: Eq + Hash>(inner: impl Iterator<Item = T>, outer: impl Iterator<Item = T>) -> Option<Ordering> {
    let (inner, outer): (HashSet<T>, HashSet<T>) = (inner.collect(), outer.collect());
    inner.is_subset(&outer).then(|| inner.len().cmp(&outer.len()))
}

pub fn list(items: &[impl Display]) -> String {
    match items {
        [] => "none".to_owned(),
        _ => items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
    }
}

pub fn or_unlimited(value: Option<impl Display>) -> String {
    value.map_or_else(|| "no limit".to_owned(), |value| value.to_string())
}
