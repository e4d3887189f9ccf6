mod approvals;
mod audit;
mod concurrency;
mod guard;
mod ledger;
mod mandates;
mod narrowing;

use std::path::{Path, PathBuf};
use std::time::Duration;

use authority::{Action, Authority, Permit, Price, TrustedChain, Verdict};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use protocol::mandate::{Chain, Form, Grant, Mandate, Offline, Signer, Terms, Verifier};
use protocol::money::DecimalMark;
use protocol::{Did, SecretKey, Timestamp, Usd};
use serde_json::Value;
use store::Store;
use tempfile::TempDir;

fn now() -> Timestamp {
    "2027-01-01T00:00:00Z".parse().unwrap()
}

fn after(seconds: u64) -> Timestamp {
    now() + Duration::from_secs(seconds)
}

fn usd(dollars: f64) -> Usd {
    Usd::try_from(dollars).unwrap()
}

/// Party 1 is the trusted person.
fn party(seed: u8) -> Signer {
    let key = SecretKey::from_seed(&[seed; 32]);
    Signer { did: Did::from_key(&key.public()), key }
}

fn grant(terms: Value, parent: Option<&Mandate>) -> Grant {
    serde_json::from_value::<Terms>(terms).unwrap().resolve(parent, DecimalMark::Point, now()).unwrap()
}

fn root_of(grant: Grant) -> TrustedChain {
    let person = party(1);
    TrustedChain::new(person.issue(party(2).did, grant, Form::V2, now()).unwrap(), &person.did).unwrap()
}

fn root(terms: Value) -> TrustedChain {
    root_of(grant(terms, None))
}

fn child(parent: &TrustedChain, terms: Value) -> TrustedChain {
    let holder = parent.links().len() as u8 + 1;
    let chain = party(holder).delegate(parent, party(holder + 1).did, grant(terms, Some(parent.leaf())), now());
    TrustedChain::new(chain.unwrap(), &party(1).did).unwrap()
}

fn trusted(text: &str) -> TrustedChain {
    let chain = Verifier::default().verify(Chain::parse(text).unwrap(), &Offline, now());
    TrustedChain::new(chain.unwrap(), &party(1).did).unwrap()
}

fn call(id: &str) -> Action {
    Action { id: id.to_owned(), ..Action::default() }
}

fn pay(dollars: f64) -> Action {
    Action { price: Price::Amount(usd(dollars)), ..call("book") }
}

/// An authority on a database of its own.
struct Books {
    authority: Authority,
    store: Store,
    folder: TempDir,
}

async fn open(path: &Path) -> Authority {
    Authority::new(Store::open(path).await.unwrap())
}

impl Books {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("studio.db")).await.unwrap();
        Self { authority: Authority::new(store.clone()), store, folder }
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("studio.db")
    }

    async fn permit(&self, chain: &TrustedChain, action: &Action) -> Permit {
        let ruling = self.authority.authorise(chain, action, None, now()).await.unwrap();
        ruling.permit.unwrap_or_else(|| panic!("{:?}", ruling.decision))
    }

    /// The link and field that deny `action`.
    async fn denial(&self, chain: &TrustedChain, action: &Action) -> (usize, String) {
        let ruling = self.authority.authorise(chain, action, None, now()).await.unwrap();
        assert_eq!((ruling.decision.verdict, ruling.permit.is_some()), (Verdict::Deny, false));
        (ruling.decision.link.unwrap(), ruling.decision.field.unwrap().into_owned())
    }

    /// Dollars spent and held, for each link.
    async fn totals(&self, chain: &TrustedChain) -> Vec<(f64, f64)> {
        let standings = self.authority.standings(chain).await.unwrap();
        standings.iter().map(|standing| (standing.spent.dollars(), standing.held.dollars())).collect()
    }
}

struct Dice(TestRunner);

impl Dice {
    fn seeded() -> Self {
        Self(TestRunner::deterministic())
    }

    fn below(&mut self, bound: usize) -> usize {
        (0..bound).new_tree(&mut self.0).unwrap().current()
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}
