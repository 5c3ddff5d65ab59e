//! Clocks and crashes.

use crate::episode::Episode;
use anyhow::Result;
use mandat::Time;

impl Episode<'_> {
    pub(super) fn pass_time(&mut self) -> Result<()> {
        let seconds = if self.chance(8) { self.rng.u64(40..130) } else { self.rng.u64(1..10) };
        self.wait(seconds);
        Ok(())
    }

    pub(super) fn wait(&mut self, seconds: u64) {
        self.say(format!("{seconds} seconds pass"));
        self.now += seconds;
        for gate in 0..self.gates.len() {
            self.gates[gate].clock.advance(seconds);
            // A clock that is put right jumps too.
            if self.chance(25) {
                self.gates[gate].clock.set(Time(self.now));
            }
        }
    }

    pub(super) fn jump_clock(&mut self) -> Result<()> {
        let (gate, far) = (self.any_gate(), [5, 40, 40, 200, 200, 2000][self.rng.usize(..6)]);
        let seconds = self.rng.i64(-far..=far);
        self.say(format!("the clock of gate {gate} jumps by {seconds}"));
        self.coverage.count("fault", if seconds < 0 { "clock back" } else { "clock ahead" });
        let gate = &self.gates[gate];
        gate.clock.set(Time(gate.now().saturating_add_signed(seconds)));
        Ok(())
    }

    pub(super) fn crash(&mut self) -> Result<()> {
        let gate = self.any_gate();
        self.say(format!("gate {gate} crashes"));
        self.coverage.count("fault", "crash between steps");
        self.restart(gate)
    }
}
