//! The connections to the server that HTTP clients use: one for each client with a handshake, and
//! one that all others share.

use super::Outlet;
use crate::proxy::message::Message;
use crate::proxy::upstream::{BACKLOG, Server};
use crate::proxy::{failed, gate::Gate, locked, random_name, session::Session};
use mandat::Error;
use std::sync::{Arc, Mutex};
use std::{collections::HashMap, time::Duration};
use tokio::sync::{Mutex as AsyncMutex, mpsc};
use tokio::{task::JoinSet, time::Instant};

/// Each may be a process.
const MOST: usize = 64;
const IDLE: Duration = Duration::from_secs(30 * 60);

pub struct Sessions {
    gate: Arc<Gate>,
    pub server: Arc<Server>,
    shared: Mutex<Option<Arc<Session>>>,
    named: Mutex<HashMap<String, Named>>,
}

#[derive(Clone)]
pub struct Named {
    pub session: Arc<Session>,
    /// What the server says by itself. A client's GET holds the lock.
    pub aside: Arc<AsyncMutex<mpsc::Receiver<Message>>>,
    used_at: Instant,
}

impl Sessions {
    pub fn new(gate: Arc<Gate>, server: Arc<Server>) -> Sessions {
        Sessions { gate, server, shared: Mutex::default(), named: Mutex::default() }
    }

    /// A server that has ended is started again.
    pub fn shared(&self) -> Result<Arc<Session>, Error> {
        let mut shared = locked(&self.shared);
        if let Some(session) = shared.as_ref().filter(|it| !it.upstream.is_over()) {
            return Ok(session.clone());
        }
        let session = Session::open(self.gate.clone(), self.server.clone(), None)?;
        shared.replace(session.clone()).into_iter().for_each(close_later);
        Ok(session)
    }

    pub fn open(&self) -> Result<(String, Arc<Session>), Error> {
        let mut named = locked(&self.named);
        if named.len() >= MOST {
            // Many clients leave without deleting their session.
            let unused = named.iter().filter(|(_, it)| it.is_unused());
            let oldest = unused.min_by_key(|(_, it)| it.used_at).map(|(name, _)| name.clone());
            let oldest = oldest.and_then(|name| named.remove(&name));
            let full = || failed("no session can be opened", format!("{MOST} are in use"));
            close_later(oldest.ok_or_else(full)?.session);
        }
        let (name, (sender, aside)) = (random_name(), mpsc::channel(BACKLOG));
        let session =
            Session::open(self.gate.clone(), self.server.clone(), Some(Outlet::Http(sender)))?;
        let (aside, used_at) = (Arc::new(aside.into()), Instant::now());
        named.insert(name.clone(), Named { session: session.clone(), aside, used_at });
        Ok((name, session))
    }

    pub fn find(&self, name: &str) -> Option<Named> {
        let mut named = locked(&self.named);
        let found = named.get_mut(name).filter(|it| !it.session.upstream.is_over())?;
        found.used_at = Instant::now();
        Some(found.clone())
    }

    pub fn end(&self, name: &str) {
        locked(&self.named).remove(name).into_iter().for_each(|it| close_later(it.session));
    }

    /// Ends the sessions that a client or the server has left.
    pub fn sweep(&self) {
        let is_left = |_: &String, it: &mut Named| {
            it.session.upstream.is_over() || (it.is_unused() && it.used_at.elapsed() > IDLE)
        };
        locked(&self.named).extract_if(is_left).for_each(|(_, it)| close_later(it.session));
    }

    pub async fn close(&self) {
        let mut all: Vec<_> = locked(&self.named).drain().map(|(_, it)| it.session).collect();
        all.extend(locked(&self.shared).take());
        JoinSet::from_iter(all.into_iter().map(|it| async move { it.close().await }))
            .join_all()
            .await;
    }
}

impl Named {
    fn is_unused(&self) -> bool {
        self.session.is_idle() && self.aside.try_lock().is_ok()
    }
}

fn close_later(session: Arc<Session>) {
    tokio::spawn(async move { session.close().await });
}
