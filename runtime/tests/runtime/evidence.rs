//! The hash chain, its checkpoints and exports, and receipts.

use crate::forger::with_wrong_signature;
use crate::scene::{Scene, on_every_store, outcome};
use mandat::json::Value;
use mandat::{
    Audit, AuditReport, Checkpoint, Effect, Error, Key, LogEntry, LogHead, Receipt, SINK,
};
use serde_json::json;

/// Four payments with a checkpoint after the second, and the one after the last.
fn history(scene: &Scene) -> (Vec<LogEntry>, Checkpoint) {
    let root = scene.root(json!({}));
    let [_, last] = [[11, 12], [13, 14]].map(|amounts| {
        amounts.iter().for_each(|euros| _ = scene.pay(&root, euros).spend());
        scene.ledger.checkpoint(&scene.org).unwrap()
    });
    (scene.ledger.export(0, 1000).unwrap(), last)
}

fn fault(result: Result<AuditReport, Error>) -> String {
    result.map_or_else(|error| error.issues()[0].code.to_string(), |_| "ok".into())
}

fn audit_by(mut audit: Audit, log: &[LogEntry]) -> String {
    let seen = log.iter().try_for_each(|entry| audit.see_line(&entry.to_string()));
    fault(seen.and_then(|()| audit.finish()))
}

fn audit(log: &[LogEntry], kept: Option<&Checkpoint>) -> String {
    audit_by(Audit::new(Vec::new(), kept.cloned(), false), log)
}

fn rehashed(events: impl Iterator<Item = String>) -> Vec<LogEntry> {
    let chain = |head: &mut LogHead, event: String| {
        *head = head.after(&event);
        Some(LogEntry { head: *head, event })
    };
    events.scan(LogHead::EMPTY, chain).collect()
}

#[test]
fn any_event_that_is_edited_removed_or_reordered_is_found() {
    on_every_store(|scene| {
        let (log, kept) = history(scene);
        let report = scene.ledger.verify_log(Some(&kept.text), &[scene.org.public()]).unwrap();
        assert_eq!((report.last, report.signed_through), (log.len() as u64, kept.sequence));
        assert_eq!(audit(&log, Some(&kept)), "ok");
        for index in 0..log.len() - 1 {
            let [mut edited, mut removed, mut reordered] = [(); 3].map(|()| log.clone());
            edited[index].event = edited[index].event.replacen("\"at\":1", "\"at\":2", 1);
            removed.remove(index);
            reordered.swap(index, index + 1);
            let faults = [edited, removed, reordered].map(|log| audit(&log, None));
            assert_eq!(faults, ["edited", "out_of_sequence", "out_of_sequence"], "{index}");
        }
    });
}

#[test]
fn a_log_that_was_hashed_or_signed_anew_is_found_by_a_checkpoint_or_its_signer() {
    on_every_store(|scene| {
        let (log, kept) = history(scene);
        let edited = || log.iter().map(|entry| entry.event.replace("\"11\"", "\"1\""));
        assert_eq!(audit(&rehashed(edited()), None), "rewritten");

        let unsigned = rehashed(edited().filter(|event| !event.contains("checkpointed")));
        let strict = || Audit::new(vec![scene.org.public()], None, false);
        assert_eq!(audit(&unsigned, None), "ok");
        assert_eq!(audit_by(strict(), &unsigned), "unsigned");
        assert_ne!(audit(&unsigned, Some(&kept)), "ok");

        let stamp = mandat_core::Stamp { now: kept.at, nonce: [0; 16] };
        let own =
            Checkpoint::sign(&kept.ledger, unsigned.last().unwrap().head, &Key::generate(), stamp);
        let event =
            json!({"at": kept.at, "event": "checkpointed", "checkpoint": own.unwrap().text});
        let resigned = rehashed(unsigned.into_iter().map(|it| it.event).chain([event.to_string()]));
        assert_eq!(audit(&resigned, None), "ok");
        assert_ne!(audit_by(strict(), &resigned), "ok");
    });
}

#[test]
fn a_cut_tail_or_another_log_is_found_by_a_checkpoint_that_was_kept() {
    on_every_store(|scene| {
        let (log, kept) = history(scene);
        let cut = &log[..kept.sequence as usize - 1];
        assert_eq!([audit(cut, None), audit(cut, Some(&kept))], ["ok", "cut_short"]);
        assert_eq!(audit(&history(&Scene::in_memory()).0, Some(&kept)), "rewritten");
        assert_eq!(audit(&[], None), "cut_short");
    });
}

#[test]
fn a_change_in_the_file_is_found_and_never_signed() {
    for (statement, expected) in [
        ("UPDATE events SET event = replace(event, '\"15\"', '\"1\"')", "edited"),
        (
            "DELETE FROM events WHERE decision IS NOT NULL AND event LIKE '%\"15\"%'",
            "out_of_sequence",
        ),
        ("DELETE FROM events WHERE sequence > 5", "cut_short"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        let scene = Scene::in_file(&path);
        history(&scene);
        scene.pay(&scene.root(json!({})), 15).spend();
        rusqlite::Connection::open(&path).unwrap().execute(statement, []).unwrap();
        assert_eq!(fault(scene.ledger.verify_log(None, &[])), expected);
        assert_eq!(outcome(scene.ledger.checkpoint(&scene.org)), "EVIDENCE_BROKEN");
    }
}

#[test]
fn a_sink_that_stops_before_it_acknowledges_loses_nothing() {
    on_every_store(|scene| {
        let (log, kept) = history(scene);
        let (ledger, mut file) = (&scene.ledger, Vec::new());
        for round in 0.. {
            let page = ledger.export(ledger.sink("siem").unwrap().cursor, 4).unwrap();
            let Some(last) = page.last().map(|entry| entry.head.sequence) else { break };
            file.extend(page);
            if round % 2 == 1 {
                ledger.acknowledge("siem", last).unwrap();
            }
        }
        assert_eq!((file.len(), &*audit(&file, Some(&kept))), (2 * log.len(), "ok"));
        assert_eq!(ledger.acknowledge("siem", 1).unwrap().backlog, 0, "a cursor never goes back");
        assert_eq!(outcome(ledger.acknowledge("siem", log.len() as u64 + 1)), "MALFORMED");
        assert_eq!(ledger.sink(SINK).unwrap().backlog, log.len() as u64);
    });
}

#[test]
fn a_partial_export_whose_first_lines_come_twice_is_accepted() {
    let (log, kept) = history(&Scene::in_memory());
    let partial = || Audit::new(Vec::new(), Some(kept.clone()), true);
    assert_eq!(audit_by(partial(), &log[4..]), "ok");
    assert_eq!(audit_by(partial(), &[&log[4..8], &log[4..]].concat()), "ok");
}

#[test]
fn a_sequence_at_the_end_of_its_range_is_refused_without_a_panic() {
    let at =
        |sequence| LogEntry { head: LogHead { sequence, ..LogHead::EMPTY }, event: "{}".into() };
    assert_ne!(audit_by(Audit::new(Vec::new(), None, true), &[at(u64::MAX), at(0)]), "ok");
}

#[test]
fn a_class_stops_while_its_sink_is_too_far_behind() {
    on_every_store(|scene| {
        scene.govern(json!({"sink": "siem", "risk": {"critical": {"max_backlog": 2}}}));
        let (ledger, root) = (&scene.ledger, scene.root(json!({"actions": "any"})));
        let verdicts = || [scene.pay(&root, 1).verdict(), scene.search(&root).verdict()];
        let catch_up =
            |sink, but| ledger.acknowledge(sink, ledger.export(0, 99).unwrap().len() as u64 - but);
        catch_up(SINK, 0).unwrap();
        assert_eq!(verdicts(), ["EVIDENCE_UNAVAILABLE", "allow"]);
        catch_up("siem", 3).unwrap();
        assert_eq!(verdicts(), ["EVIDENCE_UNAVAILABLE", "allow"]);
        catch_up("siem", 2).unwrap();
        assert_eq!(verdicts(), ["allow"; 2]);
    });
}

#[test]
fn refusals_of_strangers_join_the_chain_once_with_a_count_of_those_lost() {
    let scene = Scene::in_memory();
    (0..1030).for_each(|_| assert_eq!(scene.verdict("{"), "MALFORMED"));
    for _ in 0..2 {
        let log = scene.ledger.export(0, 5000).unwrap();
        let holding = |text| log.iter().filter(|entry| entry.event.contains(text)).count();
        assert_eq!((holding("MALFORMED"), holding(r#""refusals_lost","count":6"#)), (1024, 1));
        assert_eq!(audit(&log, None), "ok");
    }
}

#[test]
fn a_third_party_checks_a_receipt_which_shows_no_limit_attribute_or_argument() {
    on_every_store(|scene| {
        let (notary, args) = (Key::generate(), json!({"to": "confidential"}));
        let pay = scene.pay(&scene.root(json!({})), 101).args(args.clone());
        let decision = pay.attributes(json!({"rating": "confidential"})).decide();
        let text = scene.ledger.receipt(decision.id, &notary).unwrap();

        let receipt = Receipt::verify(&text, &[notary.public()]).unwrap();
        assert_eq!((&*receipt.ledger, receipt.decision.id), (scene.ledger.id(), decision.id));
        assert_eq!((receipt.decision.effect, receipt.decision.issues.len()), (Effect::Deny, 0));
        assert!(!format!("{receipt:?}").contains("confidential"));
        assert_eq!(outcome(receipt.check_args(&Value::of(&args).unwrap())), "ok");
        assert_eq!(outcome(receipt.check_args(&Value::from("other"))), "REQUEST_MISMATCH");

        let checkpoint = scene.ledger.checkpoint(&notary).unwrap().text;
        for (text, signers) in [
            (&text, &[scene.org.public()][..]),
            (&text, &[]),
            (&with_wrong_signature(&text), &[notary.public()]),
            (&checkpoint, &[notary.public()]),
        ] {
            assert!(Receipt::verify(text, signers).is_err());
        }
    });
}
