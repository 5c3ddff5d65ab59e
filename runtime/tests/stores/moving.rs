//! Moving a ledger: whole, and with never two copies that spend.

use crate::forger::budget;
use crate::load::{HookedClock, Past, die, dying_at, rich_root, under_load};
use crate::relay::{Fate, Relay};
use crate::scene::{Scene, count, outcome};
use crate::site::{Site, assert_sound, message, on_both_stores};
use mandat::{Error, Event, Key, Ledger, Outcome};
use serde_json::json;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Barrier, Once};
use std::thread;

fn move_to(ledger: &Ledger, site: &Site) -> Result<Ledger, Error> {
    ledger.move_to(&site.location, &mut |_, _| ())
}

fn is_open(site: &Site) -> bool {
    Ledger::open(&site.location).is_ok_and(|ledger| ledger.block("nobody").is_ok())
}

/// From SQLite to PostgreSQL and the other way, or between two files if there is no server.
fn each_way(scenario: impl Fn(&Site, &Site)) {
    on_both_stores(|site| match site.location.starts_with("postgres") {
        true => scenario(site, &Site::file()),
        false => scenario(site, &Site::postgres().unwrap_or_else(Site::file)),
    });
}

#[test]
fn a_ledger_arrives_whole_and_goes_on_where_it_was() {
    each_way(|from, to| {
        let old = from.create();
        let past = Past::of(&old);
        let (rows, log, mut shown) = (from.rows(), old.ledger.export(0, 100).unwrap(), Vec::new());
        old.ledger.move_to(&to.location, &mut |done, all| shown.push((done, all))).unwrap();
        assert!(shown.is_sorted() && shown.last().is_some_and(|(done, all)| done == all));

        let new = to.gate(&old);
        assert_eq!((new.ledger.id(), to.rows()), (old.ledger.id(), rows));
        assert_eq!(new.ledger.export(0, log.len()).unwrap(), log);
        let decided = log.iter().find_map(|it| Event::decode(&it.event).unwrap().decision_id());
        new.ledger.explain(decided.unwrap()).unwrap();
        assert_eq!(new.verdict(&past.used_proof), "REPLAY");
        assert_eq!(new.allocate(&past.revoked), "REVOKED");
        new.ledger.settle(past.running, Outcome::Released).unwrap();
        assert_eq!(new.budget_left(&past.root), "56");

        assert_eq!(outcome(move_to(&new.ledger, from)), "ALREADY_EXISTS");
        let back = move_to(&new.ledger, &from.another()).map(|ledger| ledger.id().to_owned());
        assert_eq!(back.unwrap(), old.ledger.id());
    });
}

#[test]
fn the_old_ledger_can_be_read_and_never_changed_even_through_an_open_handle() {
    each_way(|from, to| {
        let scene = from.create();
        let (root, gate) = (scene.root(json!({})), from.gate(&scene));
        let pay = gate.pay(&root, 1);
        let (reserved, running) = (pay.reserve(), gate.pay(&root, 1).start());
        move_to(&scene.ledger, to).unwrap();
        let (rows, ledger) = (from.rows(), &gate.ledger);
        let answers = [
            gate.pay(&root, 1).verdict(),
            from.gate(&scene).pay(&root, 1).verdict(),
            pay.dispatch(reserved),
            gate.allocate(&root.child(budget(1))),
            outcome(ledger.cancel(reserved)),
            outcome(ledger.settle(running, Outcome::Released)),
            outcome(ledger.revoke(root.id)),
            outcome(ledger.add_root(Key::generate().public())),
            outcome(ledger.acknowledge("sink", 1)),
            outcome(ledger.checkpoint(&scene.org)),
            outcome(ledger.prune(ledger.now().plus(1), &Site::file().location)),
            outcome(move_to(ledger, &to.another())),
        ];
        assert_eq!(count(&answers, "LEDGER_UNAVAILABLE"), answers.len(), "{answers:?}");
        assert!(message(ledger.block("anyone")).contains("has moved"));
        scene.clock.advance(600);
        assert_eq!((&*gate.budget_left(&root), from.rows()), ("98", rows));
        assert_sound(ledger);
    });
}

#[test]
fn a_move_under_load_carries_every_allow() {
    each_way(|from, to| {
        let scene = from.create();
        let root = rich_root(&scene);
        let call = |gate: &Scene| gate.pay(&root, 1).verdict();
        let (new, answers) = under_load(&from.gates(&scene, 4), call, || {
            (0..5).for_each(|_| assert_eq!(call(&scene), "allow"));
            move_to(&scene.ledger, to).unwrap()
        });
        let (allowed, refused) = (count(&answers, "allow"), count(&answers, "LEDGER_UNAVAILABLE"));
        assert!(refused >= 4 && allowed + refused == answers.len(), "{answers:?}");
        assert_eq!(new.check(&mut |_, _| ()).unwrap().reservations, allowed as u64 + 5);
        assert_sound(&new);
    });
}

#[test]
fn a_move_that_is_stopped_at_any_step_never_leaves_two_open_and_can_be_run_again() {
    each_way(|from, to| {
        for step in 0.. {
            let (from, to) = (from.another(), to.another());
            let scene = from.create();
            let (root, dying) = (scene.root(json!({})), scene.ledger.with_clock(dying_at(step)));
            scene.pay(&root, 10).spend();
            let ended = catch_unwind(AssertUnwindSafe(|| move_to(&dying, &to).unwrap())).is_ok();
            assert!(!(is_open(&from) && is_open(&to)), "step {step}");
            let new = scene.through(move_to(&scene.ledger, &to).unwrap());
            assert_eq!([is_open(&from), is_open(&to)], [false, true], "step {step}");
            assert_eq!(new.budget_left(&root), "90");
            assert_sound(&new.ledger);
            if ended {
                return assert!(step > 4);
            }
        }
    });
}

#[test]
fn a_move_that_dies_while_it_copies_can_go_elsewhere_and_then_nowhere_else() {
    each_way(|from, first| {
        let (scene, second) = (from.create(), Site::file());
        let dying = || scene.ledger.move_to(&first.location, &mut |_, _| die());
        assert!(catch_unwind(AssertUnwindSafe(dying)).is_err());
        assert!(message(scene.ledger.block("anyone")).contains("run it again"));
        move_to(&scene.ledger, &second).unwrap();
        assert!(message(move_to(&scene.ledger, first)).contains("has moved"));
        assert_eq!([from, first, &second].map(is_open), [false, false, true]);
    });
}

#[test]
fn a_copy_whose_commit_is_unanswered_stays_closed_and_the_old_ledger_opens_again() {
    let Some(to) = Site::postgres() else { return };
    let (from, second, relay) = (Site::file(), Site::file(), Relay::to(&to));
    let scene = from.create();
    let lose_answer = &mut |_, _| drop(relay.trap("COMMIT", Fate::Unanswered));
    assert_eq!(outcome(scene.ledger.move_to(relay.url("30s"), lose_answer)), "LEDGER_UNAVAILABLE");
    assert!(message(to.gate(&scene).ledger.block("anyone")).contains("still being moved"));
    assert!(is_open(&from));
    move_to(&scene.ledger, &second).unwrap();
    assert!(message(move_to(&scene.ledger, &to)).contains("has moved"));
    assert_eq!([&from, &to, &second].map(is_open), [false, false, true]);
}

#[test]
fn a_move_never_overwrites_a_ledger() {
    each_way(|from, to| {
        let (scene, resident) = (from.create(), to.create());
        let past = Past::of(&resident);
        assert_eq!(outcome(move_to(&scene.ledger, to)), "ALREADY_EXISTS");
        assert_eq!(outcome(move_to(&scene.ledger, from)), "ALREADY_EXISTS");
        assert!(is_open(from) && is_open(to));
        assert_eq!(resident.budget_left(&past.root), "50");
    });
}

#[test]
fn a_slow_run_of_a_move_does_not_spoil_the_run_that_overtook_it() {
    let Some(to) = Site::postgres() else { return };
    let (from, relay) = (to.another(), Relay::to(&to));
    let scene = from.create();
    let (trap, turn) =
        (relay.trap("LOCAL statement_timeout", Fate::Delayed), Arc::new(Barrier::new(2)));
    // The slow run is held just before it writes its copy.
    // The second run pauses once its copy is there, before it gives up the old ledger.
    let (target, paused, pause) = (to.location.clone(), Once::new(), turn.clone());
    let second = from.gate(&scene).ledger.with_clock(HookedClock::new(move |_| {
        if Ledger::open(&target).is_ok() {
            paused.call_once(|| {
                pause.wait();
                pause.wait();
            });
        }
    }));
    thread::scope(|scope| {
        let slow = scope.spawn(|| scene.ledger.move_to(relay.url("30s"), &mut |_, _| ()));
        trap.wait();
        scope.spawn(|| move_to(&second, &to));
        turn.wait();
        drop(trap);
        slow.join().ok();
        turn.wait();
    });
    assert_eq!(message(move_to(&scene.ledger, &to)), "ok");
    assert_eq!([&from, &to].map(is_open), [false, true]);
}
