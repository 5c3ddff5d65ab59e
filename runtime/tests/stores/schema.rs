//! Making the PostgreSQL schema, and meeting a newer one.

use crate::scene::{Scene, at_once, count, outcome};
use crate::site::{Site, assert_sound, database, message};
use mandat::{Key, Ledger};
use mandat_testbed::Database;
use serde_json::json;

fn empty_database() -> Option<Site> {
    Some(Site::at(&Database::named()?.sibling().unwrap().url))
}

/// A running gate, whose database a later Mandat has migrated.
fn overtaken() -> Option<(Site, Scene)> {
    let site = empty_database()?;
    let scene = site.create();
    scene.pay(&scene.root(json!({})), 1).spend();
    site.sql("CREATE OR REPLACE FUNCTION mandat.version() RETURNS integer LANGUAGE sql STABLE AS 'SELECT 99'");
    Some((site, scene))
}

#[test]
fn gates_that_start_at_once_make_one_schema_and_one_ledger() {
    let Some(site) = empty_database() else { return };
    assert!(message(Ledger::open(&site.location)).contains("mandat init"));
    assert_eq!(site.sql("SELECT count(*) FROM pg_namespace WHERE nspname = 'mandat'"), "0");
    let keys = [(); 6].map(|()| Key::generate().public());
    let answers = at_once(&keys, |key| outcome(Ledger::create(&site.location, [*key])));
    assert_eq!((count(&answers, "ok"), count(&answers, "ALREADY_EXISTS")), (1, 5), "{answers:?}");
    let ledger = Ledger::open(&site.location).unwrap();
    assert_eq!(ledger.roots().unwrap().len(), 1);
    assert_sound(&ledger);
}

#[test]
fn a_role_needs_to_be_admitted_or_to_own_its_database() {
    let Some(site) = Site::postgres() else { return };
    let (owner, role) = (database().unwrap(), site.sql("SELECT session_user"));
    let lock = "SELECT pg_advisory_xact_lock(0)";
    owner.sql(&format!("{lock}; REVOKE USAGE ON SCHEMA mandat FROM {role}")).unwrap();
    assert!(message(Ledger::create(&site.location, [])).contains("mandat.admit"));

    let own = owner.sibling().unwrap();
    let [shared, name] = [owner, &own].map(|it| it.sql("SELECT current_database()").unwrap());
    owner.sql(&format!("ALTER DATABASE {name} OWNER TO {role}")).unwrap();
    let scene = Site::at(&site.role().url.replace(&shared, &name)).create();
    scene.pay(&scene.root(json!({})), 1).spend();
    assert_sound(&scene.ledger);
}

#[test]
fn a_newer_schema_is_refused_at_open_and_by_a_running_gate() {
    let Some((site, scene)) = overtaken() else { return };
    assert_eq!(scene.pay(&scene.root(json!({})), 1).verdict(), "LEDGER_UNAVAILABLE");
    for refusal in [
        message(Ledger::open(&site.location)),
        message(Ledger::migrate(&site.location)),
        message(scene.ledger.block("team:plant-7")),
    ] {
        assert!(refusal.contains("schema 99") && refusal.contains("upgrade Mandat"), "{refusal}");
    }
}

#[test]
fn a_running_gate_reads_nothing_from_a_newer_schema() {
    let Some((_site, Scene { ledger, .. })) = overtaken() else { return };
    let refusals = [
        message(ledger.roots()),
        message(ledger.export(0, 1)),
        message(ledger.check(&mut |_, _| ())),
    ];
    assert!(refusals.iter().all(|it| it.contains("upgrade Mandat")), "{refusals:?}");
}
