//! Where the ledgers of a store that lasts are put. They all go when this is dropped.

use anyhow::Result;
use mandat_testbed::Database;
use tempfile::TempDir;

/// A supply of empty places.
pub struct Places {
    inside: Inside,
    given: Vec<String>,
}

enum Inside {
    Folder(TempDir),
    Database { own: Database, server: Database },
}

impl Places {
    /// Paths in a temporary folder.
    pub fn files() -> Result<Places> {
        Ok(Places { inside: Inside::Folder(tempfile::tempdir()?), given: Vec::new() })
    }

    /// The URLs of organisations that share a new database on that server.
    pub fn postgres(server: Database) -> Result<Places> {
        let own = server.sibling()?;
        mandat::Ledger::migrate(&own.url)?;
        Ok(Places { inside: Inside::Database { own, server }, given: Vec::new() })
    }

    pub(crate) fn fresh(&mut self) -> Result<String> {
        let place = match &self.inside {
            Inside::Folder(folder) => {
                folder.path().join(format!("ledger-{}", self.given.len())).display().to_string()
            }
            Inside::Database { own, .. } => own.organisation()?,
        };
        self.given.push(place.clone());
        Ok(place)
    }

    /// There, upkeep has transactions of its own, which draw from the seed too.
    pub(crate) fn changes_ids(&self) -> bool {
        matches!(self.inside, Inside::Database { .. })
    }
}

impl Drop for Places {
    fn drop(&mut self) {
        let Inside::Database { own, server } = &self.inside else { return };
        let roles: Vec<_> =
            self.given.iter().filter_map(|url| url.split([':', '/']).nth(3)).collect();
        own.sql("SELECT current_database()")
            .and_then(|name| server.sql(&format!("DROP DATABASE {name} WITH (FORCE)")))
            .and_then(|_| server.sql(&format!("DROP ROLE {}", roles.join(", "))))
            .ok();
    }
}
