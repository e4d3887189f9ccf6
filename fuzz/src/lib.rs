//! What several targets share.

use protocol::mandate::{Chain, Offline, Terms, Verifier, changes};
use protocol::money::DecimalMark;
use protocol::{SecretKey, Timestamp};

/// When the seeds were live.
pub fn now() -> Timestamp {
    Timestamp::from_millis(1_798_761_600_000)
}

/// The key that signed the seeds.
pub fn key() -> SecretKey {
    SecretKey::from_seed(&[1; 32])
}

/// Runs every check, even after a bad signature, and requires the chain to mean the same once written again.
pub fn exercise(chain: &Chain) {
    let verifier = Verifier::default();
    for (index, mandate) in chain.mandates().enumerate() {
        verifier.checks(chain, index, &Offline, now()).for_each(drop);
        let root = chain.root();
        changes((&root.limits, root.expires_at), (&mandate.limits, mandate.expires_at));
        let _ = Terms::from(mandate).resolve(Some(root), DecimalMark::Point, now());
    }
    let again = Chain::parse(&chain.text()).expect("what was read can be written");
    assert!(again.mandates().eq(chain.mandates()));
    assert!(again.links().iter().zip(chain.links()).all(|(again, link)| again.signed == link.signed));
}
