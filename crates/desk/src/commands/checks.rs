use std::collections::BTreeMap;

use parking_lot::Mutex;
use studio::conformance::{Check, ConformanceRequest, Report};
use suites::hijack::{HijackProgress, HijackReport, HijackRequest, hijack};
use tokio_util::sync::CancellationToken;

/// Work that the window waits for, by an id that it chose, so that it can watch and stop it meanwhile.
static UNDER_WAY: Mutex<BTreeMap<String, Progress>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct Progress {
    stop: CancellationToken,
    checks: Vec<Check>,
    hijack: Option<HijackProgress>,
}

async fn watched<T>(id: &str, work: impl AsyncFnOnce(CancellationToken) -> T) -> T {
    let stop = UNDER_WAY.lock().entry(id.to_owned()).or_default().stop.clone();
    let result = work(stop).await;
    UNDER_WAY.lock().remove(id);
    result
}

fn with_progress<T>(id: &str, action: impl FnOnce(&mut Progress) -> T) -> Option<T> {
    UNDER_WAY.lock().get_mut(id).map(action)
}

commands! { |_, studio|
    check_conformance(id: String, request: ConformanceRequest) -> Report => {
        let note = |check: &Check| _ = with_progress(&id, |progress| progress.checks.push(check.clone()));
        watched(&id, async |stop| studio.check_conformance(request, &stop, note).await).await
    };
    conformance_so_far(id: String) -> Option<Vec<Check>> => Ok(with_progress(&id, |progress| progress.checks.clone()));
    hijack(id: String, request: HijackRequest) -> HijackReport => {
        let note = |now: &HijackProgress| _ = with_progress(&id, |progress| progress.hijack = Some(now.clone()));
        watched(&id, async |stop| hijack(&studio, request, &stop, &note).await).await
    };
    hijack_so_far(id: String) -> Option<HijackProgress> =>
        Ok(with_progress(&id, |progress| progress.hijack.clone()).flatten());
    stop_checking(id: String) -> () => { with_progress(&id, |progress| progress.stop.cancel()); Ok(()) };
}
