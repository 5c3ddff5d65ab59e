//! A place for one ledger, in either store, and a way to its rows that goes round the product.

use crate::scene::Scene;
use mandat::{Error, Ledger};
use mandat_testbed::Database;
use std::sync::LazyLock;
use tempfile::TempDir;

pub struct Site {
    pub location: String,
    /// For a file.
    folder: Option<TempDir>,
}

/// A database that has the schema, as the role that owns it.
pub fn database() -> Option<&'static Database> {
    static SHARED: LazyLock<Option<Database>> = LazyLock::new(|| {
        let database = Database::named()?.sibling().unwrap();
        Ledger::migrate(patient(&database.url)).unwrap();
        Some(database)
    });
    SHARED.as_ref()
}

/// Of two options with one name, the later counts.
pub fn with_option(url: &str, option: &str) -> String {
    format!("{url}{}{option}", if url.contains('?') { '&' } else { '?' })
}

/// So that a busy machine is not taken for an outage.
pub fn patient(url: &str) -> String {
    with_option(url, "deadline=30s")
}

pub fn on_both_stores(scenario: impl Fn(&Site)) {
    for site in [Some(Site::file()), Site::postgres()].iter().flatten() {
        println!("on {}", if site.folder.is_some() { "SQLite" } else { "PostgreSQL" });
        scenario(site);
    }
}

pub fn message<T>(result: Result<T, Error>) -> String {
    result.map_or_else(|error| error.to_string(), |_| "ok".into())
}

#[track_caller]
pub fn assert_sound(ledger: &Ledger) {
    ledger.check(&mut |_, _| ()).unwrap();
    ledger.verify_log(None, &[]).unwrap();
}

impl Site {
    pub fn file() -> Site {
        let folder = tempfile::tempdir().unwrap();
        let location = folder.path().join("ledger.db").display().to_string();
        Site { location, folder: Some(folder) }
    }

    /// A new organisation in [`database`].
    pub fn postgres() -> Option<Site> {
        Some(Site::at(&database()?.organisation().unwrap()))
    }

    pub fn at(url: &str) -> Site {
        Site { location: patient(url), folder: None }
    }

    /// A new site in the same kind of store.
    pub fn another(&self) -> Site {
        if self.folder.is_some() { Site::file() } else { Site::postgres().unwrap() }
    }

    pub fn create(&self) -> Scene {
        Scene::in_file(self.location.as_ref())
    }

    /// Another gate, which shares no connection and no cache with the scene's.
    pub fn gate(&self, scene: &Scene) -> Scene {
        scene.through(Ledger::open(&self.location).unwrap())
    }

    pub fn gates(&self, scene: &Scene, count: usize) -> Vec<Scene> {
        (0..count).map(|_| self.gate(scene)).collect()
    }

    /// The ledger's own role, without the options that only Mandat knows.
    pub fn role(&self) -> Database {
        Database { url: self.location[..self.location.rfind("deadline=").unwrap() - 1].into() }
    }

    /// Runs a statement on `records`, `entries` or `events`, and returns its one column of text.
    pub fn sql(&self, statement: &str) -> String {
        if self.folder.is_none() {
            return self.role().sql(&format!("SET search_path = mandat; {statement}")).unwrap();
        }
        let connection = rusqlite::Connection::open(&self.location).unwrap();
        let mut statement = connection.prepare(statement).unwrap();
        let rows = statement.query_map([], |row| row.get::<_, String>(0)).unwrap();
        rows.map(Result::unwrap).collect::<Vec<_>>().join("\n")
    }

    /// Every record and entry but the identity, which says whether the ledger is open.
    pub fn rows(&self) -> String {
        self.sql(
            "SELECT key || ' ' || value FROM records WHERE key NOT LIKE 'identity/%'
             UNION ALL SELECT entry FROM entries ORDER BY 1",
        )
    }
}
