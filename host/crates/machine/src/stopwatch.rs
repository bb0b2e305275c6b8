//! A tool's time, without the time for which this process was suspended.

use std::time::{Duration, Instant};

/// Whoever waits for a tool looks at the watch far more often, so a longer gap was a suspension.
const LONGEST_GAP: Duration = Duration::from_millis(250);

pub struct Stopwatch {
    pub limit: Duration,
    spent: Duration,
    last_look: Instant,
}

impl Stopwatch {
    pub fn start(limit: Duration) -> Self {
        Self { limit, spent: Duration::ZERO, last_look: Instant::now() }
    }

    pub fn spent(&mut self) -> Duration {
        self.spent_at(Instant::now())
    }

    pub fn has_run_out(&mut self) -> bool {
        self.spent() >= self.limit
    }

    fn spent_at(&mut self, now: Instant) -> Duration {
        self.spent += (now - self.last_look).min(LONGEST_GAP);
        self.last_look = now;
        self.spent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_waits_add_up_and_a_suspension_does_not() {
        let mut watch = Stopwatch::start(Duration::from_secs(10));
        let start = watch.last_look;
        let spent = [20, 40, 3_600_040, 3_600_060].map(|at| watch.spent_at(start + Duration::from_millis(at)));
        assert_eq!(spent.map(|spent| spent.as_millis()), [20, 40, 290, 310]);
    }
}
