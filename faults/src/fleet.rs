//! The gate processes, and the lines of theirs that are free for a task.

use crate::gate::{Flaw, Setup};
use crate::line::Line;
use anyhow::{Context, Result, ensure};
use std::collections::VecDeque;
use std::os::unix::net::UnixListener;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::{env, io, time::Duration};
use tempfile::TempDir;

/// The threads of each gate.
pub const THREADS: [usize; 4] = [1, 2, 1, 4];
/// This only tells a hang from a slow machine.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// What one process has done.
#[derive(Default)]
pub struct Tally {
    pub serial: u64,
    pub dispatches: AtomicU64,
    pub outage_refusals: AtomicU64,
}

pub struct Fleet {
    gates: Mutex<Vec<Gate>>,
    idle: Mutex<VecDeque<(Line, Arc<Tally>)>>,
    started: AtomicU64,
    listener: UnixListener,
    setup: Setup,
    _folder: TempDir,
}

struct Gate {
    process: Child,
    tally: Arc<Tally>,
}

impl Fleet {
    pub fn start(ledger: &str, flaw: Option<Flaw>) -> Result<Fleet> {
        let folder = tempfile::tempdir()?;
        let socket = folder.path().join("socket");
        let listener = UnixListener::bind(&socket)?;
        listener.set_nonblocking(true)?;
        let setup = Setup { ledger: ledger.into(), socket, threads: 0, flaw };
        let (gates, idle, started) = Default::default();
        let fleet = Fleet { gates, idle, started, listener, setup, _folder: folder };
        let gates = (0..THREADS.len()).map(|place| fleet.spawn(place)).collect::<Result<_>>()?;
        *fleet.gates.lock().unwrap() = gates;
        Ok(fleet)
    }

    /// A new gate's line, or else the one that has been free for longest. Its gate may be dead.
    pub fn take_line(&self) -> Result<Option<(Line, Arc<Tally>)>> {
        let stream = match self.listener.accept() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                return Ok(self.idle.lock().unwrap().pop_front());
            }
            other => other?.0,
        };
        stream.set_nonblocking(false)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let mut line = Line::new(stream);
        let (pid, gates) = (line.receive::<u32>().ok(), self.gates.lock().unwrap());
        let gate = gates.iter().find(|gate| Some(gate.process.id()) == pid);
        Ok(gate.map(|gate| (line, gate.tally.clone())))
    }

    pub fn give_back(&self, line: Line, tally: Arc<Tally>) {
        self.idle.lock().unwrap().push_back((line, tally));
    }

    pub fn tally(&self, place: usize) -> Arc<Tally> {
        self.gates.lock().unwrap()[place].tally.clone()
    }

    /// Kills the gates in these places, and only then starts others.
    pub fn replace(&self, places: &[usize]) -> Result<()> {
        let mut gates = self.gates.lock().unwrap();
        places.iter().try_for_each(|place| gates[*place].process.kill())?;
        for place in places {
            let status = gates[*place].process.wait()?;
            ensure!(status.signal() == Some(9), "a gate ended by itself, with {status}");
        }
        places.iter().try_for_each(|place| self.spawn(*place).map(|gate| gates[*place] = gate))
    }

    /// Kills them all, so that none closes the ledger cleanly.
    pub fn end(&self) -> Result<()> {
        for mut gate in self.gates.lock().unwrap().drain(..) {
            ensure!(gate.process.try_wait()?.is_none(), "a gate ended by itself");
        }
        Ok(())
    }

    fn spawn(&self, place: usize) -> Result<Gate> {
        let setup =
            serde_json::to_string(&Setup { threads: THREADS[place], ..self.setup.clone() })?;
        // On Linux this is the running program, even after a build has replaced its file.
        let program =
            if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { env::current_exe()? };
        let process = Command::new(program).args(["gate", &setup]).stdin(Stdio::null()).spawn();
        let serial = self.started.fetch_add(1, Ordering::Relaxed);
        let tally = Arc::new(Tally { serial, ..Tally::default() });
        Ok(Gate { process: process.context("a gate did not start")?, tally })
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
