//! Deleting the recordings of sessions that ended long ago.

use std::{path::PathBuf, sync::Arc, time::Duration};

use sayso_protocol::{ErrorCode, Refusal, Session};
use sayso_system::clock::unix_ms;

use super::Sessions;

/// Whoever waits for a one-shot run reads its output just after the end.
const SHORTEST_KEEP: Duration = Duration::from_secs(2);
const LONGEST_SWEEP_PAUSE: Duration = Duration::from_secs(600);

impl Sessions {
    pub async fn delete_old_recordings(self: Arc<Self>) {
        loop {
            let keep = self.settings.now().recordings.keep.0.max(SHORTEST_KEEP);
            let sessions = self.clone();
            let _ = tokio::task::spawn_blocking(move || sessions.sweep(keep)).await;
            tokio::time::sleep((keep / 4).min(LONGEST_SWEEP_PAUSE)).await;
        }
    }

    fn sweep(&self, keep: Duration) {
        let is_old = |session: &Session| {
            let age_ms = session.ended_at.and_then(|at| u64::try_from(unix_ms() - at).ok());
            age_ms.is_some_and(|ms| Duration::from_millis(ms) >= keep)
        };
        let sessions = self.roster.all();
        for id in sessions.into_iter().filter(is_old).map(|session| session.id) {
            // It is looked at again under the roster's lock, so that it cannot have been resumed meanwhile.
            self.roster.update(&id, |session| {
                if is_old(session)
                    && let Err(error) = sayso_holder::delete_recording(&self.site.paths.session_folder(&id.0))
                {
                    tracing::error!("cannot delete the recording of session {id}: {error}");
                }
            });
        }
    }

    /// Gives the folder of the session's recording, or says why it has none.
    pub fn recording_folder(&self, session: &Session) -> Result<PathBuf, Refusal> {
        let folder = self.site.paths.session_folder(&session.id.0);
        if !session.state.has_ended() || sayso_holder::has_recording(&folder) {
            return Ok(folder);
        }
        let message = format!(
            "the recording of {} was deleted; \"keep\" under [recordings] in {} says how long after its session one stays",
            session.name,
            self.site.paths.config_file().display()
        );
        Err(Refusal::new(ErrorCode::NotFound, message))
    }
}
