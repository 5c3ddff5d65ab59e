//! `check` finds each counter that does not follow from the reservations.

use crate::load::{Past, rich_root, under_load};
use crate::scene::{Scene, outcome};
use crate::site::{Site, on_both_stores};
use mandat::Ledger;

fn edit(table: &str, from: &str, to: &str) -> String {
    format!(
        "UPDATE records SET value = replace(value, '{from}', '{to}') WHERE key LIKE '{table}/%'"
    )
}

fn remove(table: &str) -> String {
    format!("DELETE FROM records WHERE key LIKE '{table}/%'")
}

#[test]
fn each_kind_of_damage_is_found() {
    on_both_stores(|site| {
        let scene = site.create();
        Past::of(&scene);
        let report = scene.ledger.check(&mut |_, _| ()).unwrap();
        assert_eq!((report.accounts, report.reservations), (2, 5));
        let backup = Site::file();
        scene.ledger.back_up(&backup.location, &mut |_, _| ()).unwrap();
        let damages = [
            edit("account", r#""spent":"7""#, r#""spent":"6""#),
            edit("account", r#""reserved":"10""#, r#""reserved":"0""#),
            edit("account", r#""taken":"50""#, r#""taken":"10""#),
            edit("account", r#""allocated":true"#, r#""allocated":false"#),
            edit("account", r#""limit":"100""#, r#""limit":"900""#),
            edit("reservation", r#""state":"held""#, r#""state":"released""#),
            edit("reservation", "{", "["),
            remove("account"),
            remove("mandate"),
            remove("reservation"),
            remove("tally"),
            remove("in_flight"),
            "DELETE FROM entries WHERE entry LIKE 'list/unsettled/%'".into(),
            "DELETE FROM entries WHERE entry LIKE 'list/deadlines/%/reservation/%'".into(),
            "INSERT INTO entries (entry) SELECT 'list/unsettled/0000000000000001/' || key FROM records WHERE key LIKE 'reservation/%'".into(),
        ];
        let is_missed = |damage: &&String| {
            let copy = site.another();
            let ledger = Ledger::restore(&backup.location, &copy.location, &mut |_, _| ());
            copy.sql(damage);
            outcome(ledger.unwrap().check(&mut |_, _| ())) != "LEDGER_INCONSISTENT"
        };
        assert_eq!(damages.iter().filter(is_missed).collect::<Vec<_>>(), [""; 0]);
    });
}

#[test]
fn a_busy_ledger_is_checked_as_of_one_moment() {
    on_both_stores(|site| {
        let scene = site.create();
        let root = rich_root(&scene);
        let spend = |gate: &Scene| gate.pay(&root, 1).spend();
        let spend_meanwhile = &mut |done, _| {
            if done < 4 {
                spend(&scene);
            }
        };
        let (report, _) =
            under_load(&site.gates(&scene, 2), spend, || scene.ledger.check(spend_meanwhile));
        assert!(report.unwrap().reservations >= 2);
    });
}
