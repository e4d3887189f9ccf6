//! No interleaving spends past any ancestor.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use authority::audit::{EventKind, ExportFormat, verify_export};
use futures::future::join_all;
use serde_json::json;

use super::*;

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn five_calls_of_30_cents_under_a_dollar_admit_three() {
    let books = Books::new().await;
    let mut connections = vec![books.authority.clone(); 2];
    for _ in 0..3 {
        connections.push(open(&books.path()).await);
    }
    for _ in 0..10 {
        let chain = root(json!({"spendLimitUsd": 1}));
        let calls = connections.iter().cloned().map(|authority| {
            let chain = chain.clone();
            tokio::spawn(async move { authority.authorise(&chain, &pay(0.3), None, now()).await.unwrap().permit })
        });
        assert_eq!(join_all(calls).await.into_iter().filter_map(Result::unwrap).count(), 3);
        assert_eq!(books.totals(&chain).await, [(0.0, 0.9)]);
    }
}

/// A payment to try: its chain, its cents, and the cents that it settles for unless it stays held.
type Attempt = (String, u32, Option<u32>);

const WORKER_DATABASE: &str = "AUTHORITY_TEST_DATABASE";
const WORKER_PLAN: &str = "AUTHORITY_TEST_PLAN";
const READY: &str = "worker ready";
const ADMITTED: &str = "worker admitted ";

fn cents(cents: u32) -> Usd {
    Usd::from_micros(i64::from(cents) * 10_000)
}

/// Waits for its input to close, so that all workers start together, then prints which attempts were admitted.
async fn work(database: &Path, plan: &Path) {
    let plan: Vec<Attempt> = serde_json::from_slice(&std::fs::read(plan).unwrap()).unwrap();
    let plan: Vec<_> =
        plan.into_iter().map(|(chain, amount, settled)| (trusted(&chain), amount, settled)).enumerate().collect();
    let authority = open(database).await;
    println!("{READY}");
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
    let lanes = plan.chunks(10).map(|lane| {
        let (authority, lane) = (authority.clone(), lane.to_vec());
        tokio::spawn(async move {
            for (index, (chain, amount, settled)) in lane {
                let action = Action { price: Price::Amount(cents(amount)), ..call("book") };
                let Some(permit) = authority.authorise(&chain, &action, None, now()).await.unwrap().permit else {
                    continue;
                };
                if let Some(settled) = settled {
                    authority.settle_payment(permit.payment_id().unwrap(), Some(cents(settled)), now()).await.unwrap();
                }
                println!("{ADMITTED}{index}");
            }
        })
    });
    join_all(lanes).await.into_iter().for_each(Result::unwrap);
    authority.flush().await;
}

/// Runs the test below in a process of its own for each plan, and returns the attempts that were admitted.
fn run_workers(books: &Books, plans: &[Vec<Attempt>]) -> Vec<Attempt> {
    let start = |(index, plan): (usize, &Vec<Attempt>)| {
        let file = books.folder.path().join(format!("plan-{index}.json"));
        std::fs::write(&file, json!(plan).to_string()).unwrap();
        Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "concurrency::processes_threads_and_tasks_never_overspend", "--nocapture"])
            .envs([(WORKER_DATABASE, books.path()), (WORKER_PLAN, file)])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let mut workers: Vec<_> = plans.iter().enumerate().map(start).collect();
    let mut outputs: Vec<_> = workers
        .iter_mut()
        .map(|worker| BufReader::new(worker.stdout.take().unwrap()).lines().map(Result::unwrap))
        .collect();
    outputs.iter_mut().for_each(|output| assert!(output.any(|line| line.ends_with(READY))));
    workers.iter_mut().for_each(|worker| drop(worker.stdin.take()));
    let mut admitted = Vec::new();
    for ((output, mut worker), plan) in outputs.into_iter().zip(workers).zip(plans) {
        let indexes = output.filter_map(|line| line.strip_prefix(ADMITTED)?.parse::<usize>().ok());
        admitted.extend(indexes.map(|index| plan[index].clone()));
        assert!(worker.wait().unwrap().success());
    }
    admitted
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn processes_threads_and_tasks_never_overspend() {
    if let Some((database, plan)) = std::env::var_os(WORKER_DATABASE).zip(std::env::var_os(WORKER_PLAN)) {
        return work(database.as_ref(), plan.as_ref()).await;
    }
    let mut dice = Dice::seeded();
    for _ in 0..3 {
        let (books, mut forest) = (Books::new().await, vec![root(json!({"spendLimitUsd": 20}))]);
        for _ in 0..6 {
            let parent = dice.pick(&forest);
            let cap = parent.leaf().limits.cap().dollars() / dice.pick(&[1.0, 2.0, 4.0]);
            forest.push(child(&parent, json!({"spendLimitUsd": cap})));
        }
        let mut attempt = || {
            let amount = 1 + dice.below(100) as u32;
            (dice.pick(&forest).text(), amount, dice.pick(&[None, Some(0), Some(amount / 2), Some(amount)]))
        };
        let plans: Vec<Vec<Attempt>> = (0..4).map(|_| (0..40).map(|_| attempt()).collect()).collect();
        let admitted = run_workers(&books, &plans);
        assert!((20..140).contains(&admitted.len()), "the caps should bind, and {} were admitted", admitted.len());

        let mut expected: HashMap<String, (Usd, Usd)> = HashMap::new();
        for (chain, amount, settled) in admitted {
            for link in Chain::parse(&chain).unwrap().mandates() {
                let (spent, held) = expected.entry(link.id.clone()).or_default();
                match settled {
                    Some(settled) => *spent = *spent + cents(settled),
                    None => *held = *held + cents(amount),
                }
            }
        }
        for link in books.authority.mandates().await.unwrap() {
            assert_eq!((link.standing.spent, link.standing.held), expected.remove(&link.id).unwrap_or_default());
        }
        assert!(expected.is_empty());
        assert_no_cap_was_ever_passed(&books, &forest).await;
    }
}

/// Replays the audit log, since a release could hide an overspend from the final totals.
async fn assert_no_cap_was_ever_passed(books: &Books, forest: &[TrustedChain]) {
    let mut export = Vec::new();
    let summary = books.authority.export_audit(ExportFormat::Jsonl, &mut export).await.unwrap();
    assert_eq!(verify_export(&export[..]).unwrap(), summary);
    let mut committed: HashMap<&str, i64> = HashMap::new();
    for event in books.authority.audit_log(None, u32::MAX).await.unwrap().iter().rev() {
        let change = match event.kind {
            EventKind::Hold => event.amount_micros,
            EventKind::Release => -event.amount_micros,
            _ => continue,
        };
        for link in forest.iter().find(|chain| chain.leaf().id == event.mandate_id).unwrap().mandates() {
            let total = committed.entry(&link.id).or_default();
            *total += change;
            assert!(*total <= link.limits.cap().micros(), "entry {} passed a cap", event.seq);
        }
    }
}
