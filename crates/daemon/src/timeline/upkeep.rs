//! Keeping the store of checkpoints sound and within its limits.

use std::{path::Path, sync::Arc, time::Duration};

use super::Timelines;
use crate::foresight::project_root;

const SHORTEST_SWEEP_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_SWEEP_PAUSE: Duration = Duration::from_secs(600);

impl Timelines {
    /// Finishes or reverses an undo that a crash cut short.
    pub fn finish_undo(&self) {
        if let Err(error) = self.gate.checkpoints.existing().and_then(|store| store.map(|it| it.recover()).transpose())
        {
            tracing::error!("an undo that was cut short cannot be finished: {error:#}");
        }
    }

    pub async fn sweep_checkpoints(self: Arc<Self>) {
        loop {
            let timelines = self.clone();
            if let Ok(Err(error)) = tokio::task::spawn_blocking(move || timelines.sweep()).await {
                tracing::error!("old checkpoints cannot be deleted: {error:#}");
            }
            let keep = self.gate.settings.now().undo.keep.0;
            tokio::time::sleep((keep / 4).clamp(SHORTEST_SWEEP_PAUSE, LONGEST_SWEEP_PAUSE)).await;
        }
    }

    fn sweep(&self) -> anyhow::Result<()> {
        let Some(store) = self.gate.checkpoints.existing()? else { return Ok(()) };
        let (running, settings) = (self.gate.roster.running(), &self.gate.settings.now().undo);
        let roots: Vec<_> = running.iter().filter_map(|it| project_root(Path::new(&it.cwd), &self.gate.disk)).collect();
        store.sweep(settings.keep.0, &roots, &settings.limits())
    }
}
